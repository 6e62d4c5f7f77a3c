import subprocess
import urllib.request


def download(url, path):
    urllib.request.urlretrieve(url, path)


def gpu():
    return subprocess.run(["lspci"])
