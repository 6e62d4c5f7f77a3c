import subprocess

from .downloads import download


def load():
    download("https://files.example/weights.zip", "/tmp/weights.zip")
    subprocess.Popen(["unzip", "/tmp/weights.zip"])
