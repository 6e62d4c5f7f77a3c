#!/usr/bin/env python3
"""Times the comparison of two releases' Python APIs, by bumpgate and by griffe.

    cargo build --release -p bumpgate-api --example impact
    benchmarks/python_api.py target/release/examples/impact

Both read the same two unpacked wheels in a fresh process, import nothing from them, and print
every change. Runs are interleaved and the medians compared. It needs uv. It fails below the
target.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

TARGET = 10

GRIFFE = """
import sys, griffe
name, *folders = sys.argv[1:]
old, new = (
    griffe.load(name, search_paths=[it], allow_inspection=False, try_relative_path=False)
    for it in folders
)
for change in griffe.find_breaking_changes(old, new):
    print(change.obj.path, change.kind.value)
"""


@dataclass(frozen=True)
class Run:
    cpu: float
    wall: float
    changes: int


def timed(command: Sequence[str | Path]) -> Run:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime
    return Run(cpu, wall, done.stdout.count(b"\n"))


def median(runs: Sequence[Run]) -> Run:
    cpu = statistics.median(it.cpu for it in runs)
    return Run(cpu, statistics.median(it.wall for it in runs), runs[0].changes)


def uv(*arguments: str | Path) -> None:
    subprocess.run(["uv", "--quiet", *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the `impact` example of bumpgate-api")
    parser.add_argument("--package", default="django", help="also its import name")
    parser.add_argument("--versions", nargs=2, default=["4.2.16", "5.1.2"])
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    package = arguments.package

    with tempfile.TemporaryDirectory() as scratch:
        python = Path(scratch, "venv/bin/python")
        uv("venv", python.parent.parent)
        install = ("pip", "install", "--python", python)
        uv(*install, "griffe")
        folders = [Path(scratch, version) for version in arguments.versions]
        for folder in folders:
            wheel = f"{package}=={folder.name}"
            uv(*install, "--no-deps", "--only-binary=:all:", "--target", folder, wheel)
        commands = {
            "bumpgate": [arguments.binary, f"pypi:{package}", *folders],
            "griffe": [python, "-c", GRIFFE, package, *folders],
        }
        # The first round fills the page cache and compiles griffe, and is not counted.
        rounds = [[timed(it) for it in commands.values()] for _ in range(arguments.runs + 1)]
        subprocess.run(["uv", "--quiet", "pip", "freeze", "--python", python], check=True)

    ours, theirs = (median(runs) for runs in zip(*rounds[1:], strict=True))
    for name, run in zip(commands, (ours, theirs), strict=True):
        print(f"{name:9} CPU {run.cpu:6.3f} s  wall {run.wall:6.3f} s  {run.changes} changes")
    cpu, wall = theirs.cpu / ours.cpu, theirs.wall / ours.wall
    print(f"{cpu:.1f} times less CPU, {wall:.1f} times less wall time (target {TARGET})")
    sys.exit(0 if min(cpu, wall) >= TARGET else 1)


if __name__ == "__main__":
    main()
