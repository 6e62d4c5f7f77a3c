#!/usr/bin/env python3
"""Turns an upgrade case into a git repository: `main` on the old release, `bump` on the new."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Manifest:
    name: str
    # What stands between the package's name and its version, as a regular expression.
    joint: str
    # Writes the lockfile, moving no more than the manifest forces. Maven has none.
    lock: str | None


MANIFESTS = (
    Manifest("package.json", r'":\s*"', "npm install --package-lock-only --ignore-scripts"),
    Manifest("pyproject.toml", "==", "uv lock --python 3.11"),
    Manifest(
        "requirements.in",
        "==",
        "uv pip compile requirements.in -o requirements.txt --no-header --python-version 3.11",
    ),
    Manifest("Cargo.toml", r'\s*=\s*(?:\{\s*version\s*=\s*)?"=?', "cargo update --workspace"),
    Manifest("go.mod", r"\s+", "go mod tidy"),
    Manifest("pom.xml", r"</artifactId>\s*<version>", None),
)
IGNORED = ("node_modules/", "dist/", "target/", ".venv/", "__pycache__/", ".pytest_cache/")
AUTHOR = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")


class CaseError(Exception):
    pass


def make_repo(case_dir: Path, repo: Path) -> None:
    case = json.loads((case_dir / "case.json").read_text())
    project = case_dir / "project"
    manifest = next((it for it in MANIFESTS if (project / it.name).is_file()), None)
    if manifest is None:
        raise CaseError(f"{project} has no manifest")

    def run(*command: str) -> None:
        done = subprocess.run(command, cwd=repo, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise CaseError(f"`{' '.join(command)}` failed in {repo}:\n{done.stderr}")

    def commit(message: str) -> None:
        if manifest.lock:
            run(*manifest.lock.split())
        run("git", "add", "--all")
        run("git", *AUTHOR, "commit", "--message", message)

    shutil.copytree(project, repo, copy_function=shutil.copy)
    (repo / ".gitignore").write_text("".join(f"{it}\n" for it in IGNORED))
    run("git", "init", "--initial-branch", "main")
    commit("Initial commit")

    run("git", "switch", "--create", "bump")
    name = re.escape(case["package"].rpartition(":")[2])
    pin = rf"(?<![\w/.-])({name}{manifest.joint}){re.escape(case['from'])}(?![\w.])"
    text, count = re.subn(pin, lambda it: it[1] + case["to"], (repo / manifest.name).read_text())
    if count != 1:
        raise CaseError(f"{manifest.name} must pin {case['package']} {case['from']} exactly once")
    (repo / manifest.name).write_text(text)
    commit(f"Bump {case['package']} from {case['from']} to {case['to']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path, help="a directory that holds case.json")
    parser.add_argument("repo", type=Path, help="the repository to create")
    arguments = parser.parse_args()
    try:
        make_repo(arguments.case, arguments.repo)
    except (OSError, CaseError) as error:
        sys.exit(f"make_repo: {error}")


if __name__ == "__main__":
    main()
