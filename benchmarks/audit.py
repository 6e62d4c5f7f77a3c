#!/usr/bin/env python3
"""Measures the CPU time of `bumpgate audit` beside GuardDog's, one process a package on each side.

    benchmarks/audit.py target/release/bumpgate GUARDDOG UPGRADES.tsv ARCHIVES

UPGRADES.tsv has the columns ecosystem, name, from and to. ARCHIVES is a folder that keeps the
downloads. bumpgate reads both releases and GuardDog only the new one. Both run without a network,
because GuardDog otherwise fetches lists of popular names whenever it starts.
"""

import argparse
import csv
import json
import os
import resource
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

NO_NETWORK = ["unshare", "--net", "--map-root-user"]
GUARDDOG_SUSPICIOUS = 5


def archive(ecosystem: str, name: str, version: str, downloads: Path) -> Path:
    """Has the ecosystem's own client download a release, and runs none of its code."""
    folder = downloads / f"{ecosystem}-{name.replace('/', '-')}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        command = {
            "npm": ["npm", "pack", "--ignore-scripts", f"{name}@{version}"],
            "pypi": ["pip", "download", "--no-deps", "--only-binary=:all:", f"{name}=={version}"],
            "crates": ["cargo", "info", f"{name}@{version}"],
        }[ecosystem]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        if ecosystem == "crates":
            cargo = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
            crate = next(cargo.glob(f"registry/cache/*/{name}-{version}.crate"))
            shutil.copy(crate, folder)
    return next(folder.iterdir())


def timed(*command: str | Path) -> tuple[float, Any]:
    """The user and system seconds of a command that starts with no cache, and its JSON."""
    with tempfile.TemporaryDirectory() as home:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        ran = subprocess.run(
            [*NO_NETWORK, *command],
            env=os.environ | {"BUMPGATE_HOME": home},
            capture_output=True,
            text=True,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not ran.stdout.startswith("{"):
        raise SystemExit(f"{command} gave no report:\n{ran.stderr}")
    seconds = after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime
    return seconds, json.loads(ran.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["bumpgate", "guarddog", "upgrades", "archives"]:
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    options = parser.parse_args()
    ours = theirs = 0.0
    verdicts: Counter[str] = Counter()
    suspicious = 0
    for row in csv.DictReader(options.upgrades.read_text().splitlines(), delimiter="\t"):
        ecosystem, name = row["ecosystem"], row["name"]
        old, new = (archive(ecosystem, name, row[it], options.archives) for it in ["from", "to"])
        audit_seconds, audit = timed(options.bumpgate, "audit", old, new, "--format", "json")
        scan_seconds, scan = timed(options.guarddog, ecosystem, "scan", new, "--output-format=json")
        if scan["errors"]:
            raise SystemExit(f"GuardDog failed on {name}: {scan['errors']}")
        score = scan["risk_score"]["score"]
        ours += audit_seconds
        theirs += scan_seconds
        verdicts[audit["verdict"]] += 1
        suspicious += score >= GUARDDOG_SUSPICIOUS
        print(
            f"{name:20} {audit_seconds:6.3f} s {audit['verdict']:7} {scan_seconds:6.2f} s {score}"
        )
    print(f"bumpgate {ours:6.2f} s  {dict(verdicts)}")
    print(f"GuardDog {theirs:6.2f} s  {suspicious} suspicious")
    print(f"{theirs / ours:.1f} times less CPU time")


if __name__ == "__main__":
    main()
