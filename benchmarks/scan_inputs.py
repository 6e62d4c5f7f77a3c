"""The inputs of the scan benchmark, cut or multiplied to size from real ones."""

import itertools
import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile


def npm_records(advisories: Path) -> int:
    with ZipFile(advisories / "npm/all.zip") as archive:
        return len(archive.namelist())


def multiplied(advisories: Path, count: int, export: Path) -> Path:
    """The npm records, then copies under other ids and package names, so findings stay equal."""
    with ZipFile(advisories / "npm/all.zip") as archive:
        originals = [archive.read(name) for name in archive.namelist()]
    (export / "npm").mkdir(parents=True)
    with ZipFile(export / "npm/all.zip", "w", ZIP_DEFLATED) as archive:
        for number, text in zip(range(count), itertools.cycle(originals)):
            record, copy = json.loads(text), number // len(originals)
            if copy:
                record["id"] += f"-{copy}"
                for entry in record.get("affected") or []:
                    entry["package"]["name"] += f"-copy-{copy}"
            archive.writestr(f"{record['id']}.json", json.dumps(record, separators=(",", ":")))
    return export


def small_project(source: Path, count: int, folder: Path) -> Path:
    """Whole subtrees of a real package-lock, as many as make `count` packages."""
    packages = json.loads(source.read_text())["packages"]

    def subtree(key: str, seen: set[str]) -> set[str]:
        seen.add(key)
        kinds = ("dependencies", "optionalDependencies", "peerDependencies")
        for name in (name for kind in kinds for name in packages[key].get(kind, {})):
            folders = [key, *map(str, Path(key).parents)]
            places = (str(Path(it, "node_modules", name)) for it in folders)
            found = next((it for it in places if it in packages), key)
            if found not in seen:
                subtree(found, seen)
        return seen

    chosen: set[str] = set()
    direct = {}
    for key in (it for it in packages if it.startswith("node_modules/")):
        if key.count("node_modules/") == 1 and key not in chosen:
            grown = subtree(key, set(chosen))
            if len(grown) <= count:
                chosen, direct[key.removeprefix("node_modules/")] = grown, packages[key]["version"]
    root = {"name": "small", "version": "1.0.0", "dependencies": direct}
    kept = {"": root} | {key: packages[key] for key in sorted(chosen)}
    folder.mkdir()
    (folder / "package.json").write_text(json.dumps(root, indent=2))
    lockfile = folder / "package-lock.json"
    lockfile.write_text(json.dumps({"lockfileVersion": 3, "packages": kept}, indent=2))
    return lockfile


def cargo_project(sources: list[Path], count: int, folder: Path) -> Path:
    """The first `count` published crates of several real lockfiles, with the edges among them."""
    crates: dict[str, Any] = {}
    for source in sources:
        packages = tomllib.loads(source.read_text())["package"]
        only_version = {it["name"]: f"{it['name']} {it['version']}" for it in packages}
        for package in (it for it in packages if "checksum" in it):
            edges = [only_version.get(edge, edge) for edge in package.get("dependencies", [])]
            crates.setdefault(f"{package['name']} {package['version']}", package | {"edges": edges})
    crates = dict(itertools.islice(crates.items(), count))
    if len(crates) < count:
        raise SystemExit(f"the lockfiles hold only {len(crates)} crates")
    needed = {edge for crate in crates.values() for edge in crate["edges"]}
    root: Any = {"name": "large", "version": "1.0.0", "edges": sorted(crates.keys() - needed)}
    lines = ["version = 3"]
    for crate in sorted([root, *crates.values()], key=lambda it: it["name"]):
        fields = (it for it in ("name", "version", "source", "checksum") if it in crate)
        lines += ["", "[[package]]", *(f'{field} = "{crate[field]}"' for field in fields)]
        if edges := [f' "{edge}",' for edge in crate["edges"] if edge in crates]:
            lines += ["dependencies = [", *edges, "]"]
    lockfile = folder / "large/Cargo.lock"
    lockfile.parent.mkdir()
    lockfile.write_text("\n".join(lines) + "\n")
    return lockfile


def rustsec_database(advisories: Path, folder: Path) -> Path:
    """RustSec's records, back in the layout that cargo-audit reads."""
    with ZipFile(advisories / "crates.io/all.zip") as archive:
        names = (name for name in archive.namelist() if name.startswith("RUSTSEC-"))
        records = [json.loads(archive.read(name)) for name in names]
    for record in records:
        (entry,) = record["affected"]
        advisory = entry["database_specific"] | {
            "id": record["id"],
            "package": entry["package"]["name"],
            "date": record["published"][:10],
            "aliases": record["aliases"],
            "withdrawn": record.get("withdrawn", "")[:10],
        }
        events = [event for span in entry["ranges"] for event in span["events"]]
        lines = [
            "```toml",
            "[advisory]",
            *(f"{key} = {json.dumps(value)}" for key, value in advisory.items() if value),
            "[versions]",
            f"patched = {json.dumps(list(safe_ranges(events)))}",
            "```",
            f"\n# {record['summary']}\n\n{record['details']}\n",
        ]
        path = folder / "crates" / advisory["package"] / f"{record['id']}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines))
    return folder


def safe_ranges(events: list[dict[str, str]]) -> Iterator[str]:
    """What lies between the stretches that RustSec's sorted events affect."""
    lower: list[str] = []
    for event in events:
        if "fixed" in event:
            lower = [f">={event['fixed']}"]
            continue
        if event["introduced"] != "0.0.0-0":
            yield ", ".join([*lower, f"<{event['introduced']}"])
        lower = []
    yield from lower


def cargo_home_without_yank_check(folder: Path) -> Path:
    folder.mkdir()
    (folder / "audit.toml").write_text("[yanked]\nenabled = false\nupdate_index = false\n")
    return folder
