import sys
import json
import urllib.request


def call(url):
    return json.load(urllib.request.urlopen(url))


def _setup():
    opener = urllib.request.build_opener()
    opener.addheaders = [("User-Agent", sys.version)]
    return opener


_opener = _setup()
