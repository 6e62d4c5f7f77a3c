#!/usr/bin/env python3
"""Compare `bumpgate diff` with what independent readers see in a folder of updates.

Each case is a directory with `base/` and `head/`. For each file that differs, the expected change
is the difference of osv-scanner's two package lists or, where osv-scanner reads none or only some
of the packages, of a plain parse in this script. Nothing is fetched. Needs Python 3.11.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

Release = tuple[str, str]
Reader = Callable[[str], Iterable[Release]]


@dataclass(frozen=True)
class Change:
    file: str
    kind: str
    direct: bool
    old: Release | None
    new: Release | None


def release(name: str, version: str) -> Release:
    """One spelling, since readers differ in case, separators and a leading `v`."""
    return re.sub(r"[-_.]+", "-", name.lower()), version.removeprefix("v")


def pom(text: str) -> Iterator[Release]:
    """Dependencies and plugins. osv-scanner lists only the former."""
    root = ElementTree.fromstring(text)
    values = {it.tag.split("}")[-1]: it.text for it in root.iterfind("{*}properties/*")}
    for tag in ("dependency", "plugin", "path"):
        for node in root.iterfind(f".//{{*}}{tag}"):
            group = node.findtext("{*}groupId", "org.apache.maven.plugins")
            if version := node.findtext("{*}version"):
                name = f"{group}:{node.findtext('{*}artifactId')}"
                yield name, values.get(version[2:-1]) or version


def catalog(text: str) -> Iterator[Release]:
    root = tomllib.loads(text)
    for library in root["libraries"].values():
        if isinstance(library, str):
            name, _, version = library.rpartition(":")
            yield name, version
        elif isinstance(given := library.get("version"), dict):
            yield library["module"], root["versions"][given["ref"]]
        elif given:
            yield library["module"], given


def workflow(text: str) -> Iterable[Release]:
    return re.findall(r"uses: *['\"]?([\w./-]+)@([\w.-]+)", text)


def dockerfile(text: str) -> Iterator[Release]:
    pattern = r"^FROM ([^\s:@]+)(?::([^\s@]+))?(?:@(\S+))?"
    for name, tag, digest in re.findall(pattern, text, re.MULTILINE):
        yield name, tag or digest


def chart(text: str) -> Iterable[Release]:
    return re.findall(r"- name: (\S+)\n.*\n +version: (\S+)", text)


def flake(text: str) -> Iterator[Release]:
    for name, node in json.loads(text)["nodes"].items():
        if "locked" in node:
            yield name, node["locked"]["rev"]


def devbox(text: str) -> Iterator[Release]:
    for key, package in json.loads(text)["packages"].items():
        commit = package["resolved"].split("?")[0].rpartition("/")[2]
        yield key.split("@")[0], package.get("version", commit)


def package_manager(text: str) -> Iterable[Release]:
    return re.findall(r'"packageManager": "(\w+)@([^"+]+)', text)


def pnpm_6(text: str) -> Iterable[Release]:
    """osv-scanner 2.5.1 drops a key of this format if it names a scoped peer."""
    is_6 = text.startswith("lockfileVersion: '6")
    return re.findall(r"^  /(@?[^@]+)@([^(:]+)", text, re.MULTILINE) if is_6 else []


PLAIN_READERS: dict[str, Reader] = {
    "pom.xml": pom,
    "*.versions.toml": catalog,
    "workflows/*": workflow,
    "Dockerfile": dockerfile,
    "Chart.lock": chart,
    "flake.lock": flake,
    "devbox.lock": devbox,
    "package.json": package_manager,
    "pnpm-lock.yaml": pnpm_6,
}


def independent(scanner: str, side: Path) -> dict[str, set[Release]]:
    """Every release under `side`, by file."""
    flags = "--offline --no-resolve --no-call-analysis=all --no-ignore --all-packages"
    command = [
        scanner,
        "scan",
        "source",
        "-r",
        *flags.split(),
        "--format=json",
        str(side),
    ]
    # With no advisory database it exits with an error, and still lists the packages.
    listing = subprocess.run(command, capture_output=True, check=False).stdout
    found: dict[Path, Iterable[Release]] = {}
    for result in json.loads(listing)["results"] if listing else []:
        packages = [it["package"] for it in result["packages"]]
        found[Path(result["source"]["path"])] = [
            (it["name"], it["version"] or it.get("commit", "")) for it in packages
        ]
    for pattern, reader in PLAIN_READERS.items():
        parsed = {it: list(reader(it.read_text())) for it in side.rglob(pattern)}
        found |= {path: releases for path, releases in parsed.items() if releases}
    return {
        path.relative_to(side).as_posix(): {release(*it) for it in releases}
        for path, releases in found.items()
    }


def reported(bumpgate: str, case: Path) -> list[Change]:
    """Commits both sides to a new repository, and diffs them."""
    env = {key: it for key, it in os.environ.items() if not key.startswith("GIT_")}
    with tempfile.TemporaryDirectory() as repository:

        def run(*command: str) -> bytes:
            return subprocess.check_output(command, cwd=repository, env=env)

        run("git", "init", "--quiet")
        for side in ("base", "head"):
            run("git", "read-tree", "--empty")
            run("git", f"--work-tree={case / side}", "add", "--all", "--force")
            author = ["-c", "user.name=compare", "-c", "user.email=compare@example.com"]
            run("git", *author, "commit", "--quiet", "--no-gpg-sign", "-m", side)
        report = json.loads(run(bumpgate, "diff", "--base=HEAD~1", "--format=json"))
    return [
        Change(
            it["file"],
            it["kind"],
            it["direct"],
            it["from"] and release(it["name"], it["from"]),
            it["to"] and release(it["name"], it["to"]),
        )
        for it in report["changes"]
    ]


def compare(
    base: set[Release], head: set[Release], changes: list[Change]
) -> Iterator[tuple[bool, str]]:
    """Each difference, after whether it is a fault.

    A list of versions cannot show other content at the same version, or a direct dependency
    that moves while other dependents keep its old version or already had its new one.
    """
    for name, version in (base - head) - {it.old for it in changes}:
        yield True, f"missed that {name} {version} goes"
    for name, version in (head - base) - {it.new for it in changes}:
        yield True, f"missed that {name} {version} comes"
    for it in changes:
        if it.old in {None, *(base - head)} and it.new in {None, *(head - base)}:
            continue
        is_real = it.old in base and it.new in head
        is_finer = it.direct or it.kind == "replaced"
        yield not (is_real and is_finer), f"{it.kind} {it.old} to {it.new}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("updates", type=Path, help="the folder of cases")
    parser.add_argument("--bumpgate", type=Path, default="target/release/bumpgate")
    parser.add_argument("--osv-scanner", default="osv-scanner")
    arguments = parser.parse_args()

    cases = sorted(it.parent for it in arguments.updates.resolve().glob("*/head"))
    wrong, total, finer = set(), 0, 0
    for case in cases:
        base = independent(arguments.osv_scanner, case / "base")
        head = independent(arguments.osv_scanner, case / "head")
        changes = reported(str(arguments.bumpgate.resolve()), case)
        total += len(changes)
        if not changes:
            wrong.add(case)
            print(f"WRONG {case.name}: no change")
        for file in sorted({*base, *head, *(it.file for it in changes)}):
            own = [it for it in changes if it.file == file]
            sides = base.get(file, set()), head.get(file, set())
            for is_fault, what in compare(*sides, own):
                print(f"{'WRONG' if is_fault else 'finer'} {case.name}: {what}")
                finer += not is_fault
                if is_fault:
                    wrong.add(case)
    print(
        f"{len(cases) - len(wrong)} of {len(cases)} cases agree; {total} changes, "
        f"of which {finer} say more than a list of versions can"
    )
    return 1 if wrong or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
