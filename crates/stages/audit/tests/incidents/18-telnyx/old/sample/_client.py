import json
import urllib.request


def call(url):
    return json.load(urllib.request.urlopen(url))
