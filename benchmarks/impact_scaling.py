#!/usr/bin/env python3
"""Times `check --only impact` on generated projects of up to a million lines.

Every file imports the upgraded package, re-exports part of it and imports its neighbour, which is
the worst case. It fails when a line of the largest project costs over 1.5 times one of the next.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from make_repo import make_repo

SIZES = (10_000, 100_000, 1_000_000)
FUNCTIONS_PER_FILE = 49
LINES_PER_FILE = 4 + 4 * FUNCTIONS_PER_FILE
RUNS = 3
TOLERANCE = 1.5
UPGRADE = {"package": "yaml", "from": "1.10.2", "to": "2.5.1"}


def module(number: int, imports: bool) -> str:
    header = [
        "import YAML from 'yaml';" if imports else "const YAML = globalThis.YAML;",
        f"import {{ parse as previous }} from './part{max(number - 1, 0)}';",
        "export const parse = YAML.parse;",
        "export const node = YAML.createNode(1);",
    ]
    functions = [
        f"export function read{it}(text: string) {{\n"
        f"  const value = YAML.parse(text + '{it}');\n"
        "  return [value, previous(text)];\n}"
        for it in range(FUNCTIONS_PER_FILE)
    ]
    return "\n".join([*header, *functions, ""])


def project(folder: Path, lines: int, imports: bool) -> Path:
    source = folder / "case/project/src"
    source.mkdir(parents=True)
    manifest = {"name": "large", "dependencies": {UPGRADE["package"]: UPGRADE["from"]}}
    (source.parent / "package.json").write_text(json.dumps(manifest))
    (folder / "case/case.json").write_text(json.dumps(UPGRADE))
    for number in range(lines // LINES_PER_FILE):
        (source / f"part{number}.ts").write_text(module(number, imports))
    make_repo(folder / "case", folder / "repo")
    return folder / "repo"


def cpu_seconds(binary: Path, repo: Path, broken: int) -> float:
    """Of the process and its children, so that other work on the machine counts for little."""
    command = [str(binary), "-C", str(repo), "check", "--only", "impact", "--format", "json"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    findings = json.loads(done.stdout)["findings"]
    found = sum(len(it["locations"]) for it in findings if it["effect"] == "block")
    if found != broken:
        sys.exit(f"impact_scaling: expected {broken} broken lines, and {found} were found")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(binary: Path, lines: int, imports: bool) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        repo = project(Path(scratch), lines, imports)
        broken = lines // LINES_PER_FILE if imports else 0
        seconds = min(cpu_seconds(binary, repo, broken) for _ in range(RUNS))
    importers = "every file" if imports else "no file"
    print(f"{lines:>9,} lines, {importers} imports it: {seconds:.2f} s of CPU", flush=True)
    return seconds / lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/bumpgate"))
    binary = parser.parse_args().binary.resolve()
    costs = [measure(binary, lines, imports=True) for lines in SIZES]
    measure(binary, SIZES[-1], imports=False)
    growth = costs[-1] / costs[-2]
    print(f"a line of the largest costs {growth:.2f} times one of the next")
    sys.exit(0 if growth <= TOLERANCE else 1)


if __name__ == "__main__":
    main()
