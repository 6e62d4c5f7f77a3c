#!/usr/bin/env python3
"""Times `bumpgate scan` beside osv-scanner and cargo-audit. Exits 1 when a target is missed.

The two sides of each comparison run in turns, so that a busy machine slows both.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import scan_inputs as inputs
from scanners import (
    Bumpgate,
    Command,
    OsvScanner,
    found_by_bumpgate,
    missing_from,
    parser,
    program,
)

REAL_NPM_RECORDS = 230_000
QUICK_RUNS = 20
"""A run of milliseconds is repeated this often in each round."""


@dataclass(frozen=True)
class Cost:
    """Medians, in milliseconds and MiB."""

    wall: float
    cpu: float
    memory: float

    def __str__(self) -> str:
        return f"{self.wall:,.1f} ms ({self.cpu:,.1f} CPU), {self.memory:,.0f} MiB"


def run(command: Command) -> tuple[float, float]:
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    start = time.perf_counter()
    process = os.posix_spawn(command.arguments[0], *command, file_actions=silence)
    _, status, usage = os.wait4(process, 0)
    wall = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) != 1:
        raise SystemExit(f"{' '.join(command.arguments)} did not end with findings")
    return wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000


def peak_memory(command: Command) -> float:
    """Through GNU time, since a child of this process would start with this one's peak."""
    arguments = [program("time"), "--format", "%M", *command.arguments]
    done = subprocess.run(arguments, env=command.environment, capture_output=True, check=False)
    return int(done.stderr.split()[-1]) / 1024


def in_turns(rounds: int, *sides: tuple[Command, int]) -> list[Cost]:
    """Each side is a command, and how often it runs in a round. Measuring memory warms up."""
    memory = [peak_memory(command) for command, _ in sides]
    samples: list[list[tuple[float, float]]] = [[] for _ in sides]
    for _ in range(rounds):
        for (command, repeats), taken in zip(sides, samples, strict=True):
            taken.extend(run(command) for _ in range(repeats))
    return [
        Cost(
            statistics.median(it[0] for it in taken), statistics.median(it[1] for it in taken), mib
        )
        for taken, mib in zip(samples, memory, strict=True)
    ]


class Table:
    def __init__(self) -> None:
        self.all_met = True

    def start(self, *header: str) -> None:
        print()
        self.row(*header)
        self.row(*["---"] * len(header))

    def row(self, *cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    def target(self, text: str, *, met: bool) -> str:
        self.all_met &= met
        return text if met else f"{text}: MISSED"


def ratio(above: Cost, below: Cost, digits: int) -> str:
    return f"{above.wall / below.wall:.{digits}f} ({above.cpu / below.cpu:.{digits}f} CPU)"


def main() -> int:
    options = parser(__doc__)
    options.add_argument("--cargo-audit", type=program, default="cargo-audit")
    options.add_argument("--rounds", type=int, default=5)
    arguments = options.parse_args()
    advisories, updates = arguments.data / "advisories", arguments.data / "updates"
    rounds, table = arguments.rounds, Table()
    for tool in (arguments.bumpgate, arguments.osv_scanner, arguments.cargo_audit):
        print(Command([tool, "--version"], {}).output().splitlines()[0])
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, medians of {rounds} rounds")

    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        medium = updates / "npm-v2-transitive/head/package-lock.json"
        cases = [
            ("130, package-lock", inputs.small_project(medium, 130, work / "small"), 100),
            ("1,500, package-lock", medium, 100),
            ("5,000, pnpm", updates / "pnpm-v9-large/head/pnpm-lock.yaml", 50),
        ]
        snapshot = Bumpgate(arguments.bumpgate, work / "snapshot").load(advisories)

        export = inputs.multiplied(advisories, REAL_NPM_RECORDS, work / "export")
        ours = Bumpgate(arguments.bumpgate, work / "ours").load(export)
        theirs = OsvScanner(arguments.osv_scanner, work / "theirs").load(export)
        table.start("packages", "bumpgate", "osv-scanner", "times faster", "memory", "target")
        for name, lockfile, times in cases:
            if missing_from(found_by_bumpgate(ours.report(lockfile)), theirs.found(lockfile)):
                raise SystemExit(f"bumpgate finds less than osv-scanner in {lockfile}")
            fast, slow = in_turns(
                rounds, (ours.scan(lockfile), QUICK_RUNS), (theirs.scan(lockfile), 1)
            )
            met = slow.wall >= times * fast.wall and slow.memory >= 10 * fast.memory
            target = table.target(f"{times} times, 1/10", met=met)
            memory = f"1/{slow.memory / fast.memory:.0f}"
            table.row(name, fast, slow, ratio(slow, fast, 0), memory, target)

        lockfile = inputs.cargo_project(sorted(updates.glob("*/head/**/Cargo.lock")), 750, work)
        database = inputs.rustsec_database(advisories, work / "advisory-db")
        audit = Command(
            [
                arguments.cargo_audit,
                "audit",
                "--no-fetch",
                "--db",
                str(database),
                "--file",
                str(lockfile),
            ],
            {"CARGO_HOME": str(inputs.cargo_home_without_yank_check(work / "cargo"))},
        )
        report = Command([*audit.arguments, "--json"], audit.environment).json()
        warnings = (it for kind in report["warnings"].values() for it in kind)
        expected = {it["advisory"]["id"] for it in [*report["vulnerabilities"]["list"], *warnings]}
        found = {id_ for it in found_by_bumpgate(snapshot.report(lockfile)) for id_ in it.ids}
        if not expected or not expected <= found:
            raise SystemExit(f"of cargo audit's {len(expected)}, bumpgate lacks {expected - found}")
        fast, slow = in_turns(rounds * QUICK_RUNS, (snapshot.scan(lockfile), 1), (audit, 1))
        table.start("crates", "bumpgate", "cargo audit", "times faster", "target")
        target = table.target("2 times", met=slow.wall >= 2 * fast.wall)
        table.row(750, fast, slow, ratio(slow, fast, 1), target)

        records = inputs.npm_records(advisories)
        export = inputs.multiplied(advisories, 10 * records, work / "tenfold-export")
        tenfold = Bumpgate(arguments.bumpgate, work / "tenfold").load(export)
        table.start("packages", f"{records:,} records", f"{10 * records:,}", "ratio", "target")
        for name, lockfile, _ in cases:
            sides = (snapshot.scan(lockfile), 1), (tenfold.scan(lockfile), 1)
            few, many = in_turns(rounds * QUICK_RUNS, *sides)
            target = table.target("at most 1.2", met=many.wall <= 1.2 * few.wall)
            table.row(name, few, many, ratio(many, few, 2), target)
    return 0 if table.all_met else 1


if __name__ == "__main__":
    sys.exit(main())
