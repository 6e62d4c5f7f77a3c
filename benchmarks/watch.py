#!/usr/bin/env python3
"""Times `bumpgate watch collect` against a feedparser loop, and with a million items seen.

    pip install feedparser
    benchmarks/watch.py target/release/bumpgate

One loopback server, in a process of its own, serves generated RSS and Atom feeds of 20 entries and
answers for their links. The loop fetches and parses each feed in turn, and neither stores anything
nor follows a link. It fails unless a usual collection is 10 times faster than the loop, and a
million seen items cost under 1.25 times none.
"""

import argparse
import asyncio
import contextlib
import functools
import importlib
import json
import multiprocessing
import os
import random
import shutil
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from pathlib import Path

ENTRIES = 20
NEW_ENTRIES = 2
# Just before a pruning, this share of the keys is in the table of new ones.
PRUNE_DAYS, KEEP_DAYS = 7, 120
SPEEDUP = 10
TOLERANCE = 1.25
WORDS = ("router", "kernel", "parser", "the", "update", "flaw", "team", "release", "of", "cloud")


def entry(feed: int, number: int) -> str:
    draw = random.Random(f"{feed} {number}")
    title = " ".join(draw.choices(WORDS, k=8)).capitalize()
    link = f"/article/{feed}/{number}?utm_source=feed"
    paragraphs = (" ".join(draw.choices(WORDS, k=50)) for _ in range(3))
    html = escape("".join(f'<p>{it} <a href="/more">and <b>more</b></a></p>' for it in paragraphs))
    if feed % 2:
        return (
            f"<item><title>{title}</title><link>{link}</link>"
            f'<guid isPermaLink="false">{number}</guid><description>{html}</description>'
            f"<pubDate>Mon, 04 Jan 2021 10:{number:02}:00 GMT</pubDate></item>"
        )
    return (
        f'<entry><title>{title}</title><link href="{link}"/><id>urn:x:{feed}:{number}</id>'
        f'<summary type="html">{html}</summary>'
        f"<updated>2021-01-04T10:{number:02}:00Z</updated></entry>"
    )


@functools.cache
def document(feed: int, edition: int) -> bytes:
    first = edition * NEW_ENTRIES
    body = f"<title>Feed {feed}</title>" + "".join(
        entry(feed, number) for number in reversed(range(first, first + ENTRIES))
    )
    if feed % 2:
        return f'<rss version="2.0"><channel>{body}</channel></rss>'.encode()
    return f'<feed xmlns="http://www.w3.org/2005/Atom">{body}</feed>'.encode()


class Site(asyncio.Protocol):
    """`/feed/N`, an empty page for any link, and `/edition/N`, which changes every feed."""

    edition = 0
    latency = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport, self.request = transport, b""

    def data_received(self, data: bytes) -> None:
        self.request += data
        if self.request.endswith(b"\r\n\r\n"):
            reply, self.request = self.answer(self.request), b""
            if self.latency:
                asyncio.get_running_loop().call_later(self.latency, self.transport.write, reply)
            else:
                self.transport.write(reply)

    def answer(self, request: bytes) -> bytes:
        _, kind, number, *_ = request.split(b" ", 2)[1].split(b"/")
        tag, body = b'"edition-%d"' % Site.edition, b""
        if kind == b"edition":
            Site.edition = int(number)
        elif kind == b"feed" and tag in request:
            return b"HTTP/1.1 304 Not Modified\r\n\r\n"
        elif kind == b"feed":
            body = document(int(number), Site.edition)
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/xml\r\nETag: %s\r\n" % tag
        return head + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def serve(listener: socket.socket, feeds: int, latency: float) -> None:
    async def run() -> None:
        server = await asyncio.get_running_loop().create_server(Site, sock=listener)
        await server.serve_forever()

    Site.latency = latency
    for feed in range(feeds):
        document(feed, 0), document(feed, 1)
    asyncio.run(run())


@dataclass
class Bench:
    bumpgate: Path
    directory: Path
    base: str
    feeds: int

    def addresses(self) -> list[str]:
        return [f"{self.base}/feed/{feed}" for feed in range(self.feeds)]

    def publish(self, edition: int) -> None:
        urllib.request.urlopen(f"{self.base}/edition/{edition}").close()

    def loop(self) -> float:
        parse = importlib.import_module("feedparser").parse
        started = time.perf_counter()
        entries = sum(len(parse(address).entries) for address in self.addresses())
        assert entries == self.feeds * ENTRIES, entries
        return time.perf_counter() - started

    def collect(self, start: str, new_per_feed: int, follow_links: bool = True) -> float:
        """From a copy of the state called `start`, which it leaves as `state`."""
        state = self.directory / "state"
        shutil.rmtree(state, ignore_errors=True)
        shutil.copytree(self.directory / start, state)
        os.sync()
        (self.directory / "bumpgate.toml").write_text(
            f"[watch.categories.news]\nfeeds = {json.dumps(self.addresses())}\n"
            f"follow_links = {json.dumps(follow_links)}\n"
        )
        options = ["--allow-private-feeds", "--state-dir", "state", "--format", "json"]
        command = [str(self.bumpgate), "-C", str(self.directory), "watch", "collect", *options]
        own = {"BUMPGATE_HOME": str(self.directory / "home"), "BUMPGATE_NETWORK": "registries"}
        started = time.perf_counter()
        ran = subprocess.run(command, env=os.environ | own, capture_output=True, check=True)
        seconds = time.perf_counter() - started
        summary = json.loads(ran.stdout)
        assert not any(feed["error"] for feed in summary["feeds"]), summary["feeds"]
        assert summary["categories"][0]["added"] == self.feeds * new_per_feed, summary["categories"]
        return seconds

    def keep(self, name: str, more_seen: int = 0) -> None:
        """Saves the last state. An item has two keys, hashes of its id and of its link."""
        shutil.copytree(self.directory / "state", self.directory / name)
        draw = random.Random(1)
        file = self.directory / name / "watch.sqlite"
        with contextlib.closing(sqlite3.connect(file)) as database, database:
            source, day = database.execute("SELECT source, day FROM seen").fetchone()
            database.execute("PRAGMA cache_size = -200000")
            newest = 2 * more_seen * PRUNE_DAYS // KEEP_DAYS
            for table, count in [("seen", 2 * more_seen - newest), ("newly_seen", newest)]:
                rows = ((draw.getrandbits(64) - 2**63, source, day) for _ in range(count))
                database.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", rows)


def measure(bench: Bench, runs: int, seen: int) -> bool:
    def medians(*trials: Callable[[], float]) -> list[float]:
        rounds = [[trial() for trial in trials] for _ in range(runs)]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]

    (bench.directory / "empty").mkdir()
    bench.publish(0)
    loop, unfollowed, first = medians(
        bench.loop,
        lambda: bench.collect("empty", ENTRIES, follow_links=False),
        lambda: bench.collect("empty", ENTRIES),
    )
    bench.keep("few")
    bench.keep("many", seen)
    [unchanged] = medians(lambda: bench.collect("few", 0))
    bench.publish(1)
    usual, crowded = medians(
        lambda: bench.collect("few", NEW_ENTRIES), lambda: bench.collect("many", NEW_ENTRIES)
    )
    for name, seconds in [
        ("feedparser loop", loop),
        ("first run, no link followed", unfollowed),
        (f"first run, {bench.feeds * ENTRIES:,} links followed", first),
        (f"usual run: {NEW_ENTRIES} new in each feed, followed", usual),
        (f"the same, with {seen:,} more seen", crowded),
        ("nothing changed", unchanged),
    ]:
        print(f"{name:42} {seconds:7.2f} s  {loop / seconds:6.1f} times the loop's speed")
    print(f"time per item with {seen:,} more seen: {crowded / usual:.2f} times")
    return loop / usual >= SPEEDUP and crowded / usual <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bumpgate", type=Path)
    parser.add_argument("--feeds", type=int, default=1000)
    parser.add_argument("--seen", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--latency", type=float, default=0, help="seconds before each reply")
    args = parser.parse_args()
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    base = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = multiprocessing.Process(target=serve, args=(listener, args.feeds, args.latency))
    server.start()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(args.bumpgate.resolve(), Path(scratch), base, args.feeds)
            sys.exit(not measure(bench, args.runs, args.seen))
    finally:
        server.terminate()


if __name__ == "__main__":
    main()
