#!/usr/bin/env python3
"""Times `bumpgate check --only verify` beside a fresh clone, frozen install and test run directly.

    benchmarks/verify.py target/release/bumpgate REPOSITORY COMMIT 'npm ci && npm test'

COMMIT is a green update, and the last argument is what a person would run in a clone of it. One
run of each side warms the download caches; the timed runs then take turns.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


def directly(repository: Path, commit: str, commands: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, repository.name)
        # Build output is not a download, so Go's cache of it starts empty, as Cargo's does.
        environment = os.environ | {"CI": "true", "GOCACHE": f"{scratch}/go-build"}
        script = f'git clone -q "$0" "$1" && cd "$1" && git checkout -q "$2" && {commands}'
        started = time.perf_counter()
        subprocess.run(
            ["sh", "-c", script, repository, clone, commit],
            env=environment,
            capture_output=True,
            check=True,
        )
        return time.perf_counter() - started


def through_bumpgate(bumpgate: Path, repository: Path, commit: str, *flags: str) -> float:
    update = ["--base", f"{commit}~1", "--head", commit, "--only", "verify", "--format", "json"]
    started = time.perf_counter()
    ran = subprocess.run(
        [bumpgate, "-C", repository, "check", *update, *flags], capture_output=True
    )
    elapsed = time.perf_counter() - started
    checks = [row for row in json.loads(ran.stdout)["coverage"] if row["check"] == "verify"]
    if not checks or any(row["status"] != "ran" for row in checks):
        raise SystemExit(f"the checks did not run: {checks}")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bumpgate", type=Path)
    parser.add_argument("repository", type=Path)
    parser.add_argument("commit")
    parser.add_argument("commands")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    update = (args.bumpgate, args.repository, args.commit)
    sides: dict[str, Callable[[], float]] = {
        "direct": lambda: directly(args.repository, args.commit, args.commands),
        "bumpgate": lambda: through_bumpgate(*update, "--no-cache"),
        "repeat": lambda: through_bumpgate(*update),
    }
    rounds = [{name: run() for name, run in sides.items()} for _ in range(args.runs + 1)][1:]
    medians = {name: statistics.median(times[name] for times in rounds) for name in sides}
    for name, seconds in medians.items():
        print(f"{name:9}{seconds:7.2f} s  {seconds / medians['direct']:6.3f} of direct")


if __name__ == "__main__":
    main()
