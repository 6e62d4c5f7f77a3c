"""Runs bumpgate and osv-scanner offline on the same advisories, and reads what they find."""

import argparse
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Command(NamedTuple):
    arguments: list[str]
    environment: dict[str, str]

    def output(self) -> str:
        """Both scanners exit with a code above 0 for findings, so only the output tells."""
        done = subprocess.run(
            self.arguments, env=self.environment, capture_output=True, text=True, check=False
        )
        if not done.stdout.strip():
            raise SystemExit(f"{' '.join(self.arguments)} printed nothing:\n{done.stderr}")
        return done.stdout

    def json(self) -> Any:
        return json.loads(self.output())


class Found(NamedTuple):
    """One advisory, with all its ids, on one version of a package in one file."""

    file: str
    name: str
    version: str
    ids: frozenset[str]


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    data = os.environ.get("BUMPGATE_TEST_DATA")
    options.add_argument(
        "--data",
        type=lambda text: Path(text).resolve(),
        default=data,
        required=data is None,
        help="holds advisories/ and updates/ (default: $BUMPGATE_TEST_DATA)",
    )
    options.add_argument("--bumpgate", type=program, default=str(ROOT / "target/release/bumpgate"))
    options.add_argument("--osv-scanner", type=program, default="osv-scanner")
    return options


def program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise argparse.ArgumentTypeError(f"{name} is not installed")
    return str(Path(path).absolute())


@dataclass(frozen=True)
class Bumpgate:
    program: str
    home: Path

    def command(self, *arguments: str | Path) -> Command:
        environment = {"BUMPGATE_HOME": str(self.home)}
        return Command([self.program, "--offline", *map(str, arguments)], environment)

    def load(self, export: Path) -> "Bumpgate":
        self.command("db", "import", export).output()
        return self

    def scan(self, path: Path, *options: str) -> Command:
        folder = path if path.is_dir() else path.parent
        return self.command("-C", folder, "scan", path.relative_to(folder), *options)

    def report(self, path: Path) -> Any:
        return self.scan(path, "--format", "json").json()


def found_by_bumpgate(report: Any) -> set[Found]:
    return {
        Found(
            finding["locations"][0]["file"],
            *release(finding["package"]["ecosystem"], finding["package"]),
            frozenset([finding["advisory"]["id"], *finding["advisory"]["aliases"]]),
        )
        for finding in report["findings"]
        if "advisory" in finding
    }


@dataclass(frozen=True)
class OsvScanner:
    program: str
    home: Path

    def load(self, export: Path) -> "OsvScanner":
        # The folder's name changed between releases.
        self.home.mkdir(parents=True)
        for name in ("osv-scanner", "osv-scalibr"):
            shutil.copytree(export, self.home / name, copy_function=os.symlink)
            (self.home / name).chmod(0o755)
        return self

    def scan(self, path: Path, *options: str) -> Command:
        target = ["--recursive", str(path)] if path.is_dir() else ["--lockfile", str(path)]
        environment = {
            f"OSV_{name}_LOCAL_DB_CACHE_DIRECTORY": str(self.home)
            for name in ("SCANNER", "SCALIBR")
        }
        offline = ["--offline", "--no-resolve", "--no-call-analysis=all"]
        return Command([self.program, "scan", "source", *offline, *options, *target], environment)

    def found(self, path: Path) -> set[Found]:
        folder = path if path.is_dir() else path.parent
        options = ["--format", "json", "--all-vulns", "--allow-no-lockfiles"]
        return {
            Found(
                str(Path(result["source"]["path"]).relative_to(folder)),
                *release(package["package"]["ecosystem"], package["package"]),
                frozenset([*group["ids"], *(group["aliases"] or [])]),
            )
            for result in self.scan(path, *options).json()["results"] or []
            for package in result["packages"]
            for group in package.get("groups", [])
        }


def release(ecosystem: str, package: Any) -> tuple[str, str]:
    """A name and a version, spelled the same for both scanners."""
    name: str = package["name"]
    if ecosystem.lower() == "pypi":
        name = name.lower().replace("_", "-").replace(".", "-")
    return name, (package["version"] or "").removeprefix("v")


def missing_from(others: set[Found], found: set[Found]) -> list[Found]:
    """Those of `found` for which `others` has none of the ids on that package."""
    known = {(*other[:3], id_) for other in others for id_ in other.ids}
    missing = [it for it in found if not any((*it[:3], id_) in known for id_ in it.ids)]
    return sorted(missing, key=lambda it: (*it[:3], min(it.ids)))
