#!/usr/bin/env python3
"""Score the audit on inert copies of known incidents and on their harmless twins.

Usage: incidents.py BUMPGATE [PREFIX ...] [--keep FOLDER]

Each file in incidents/ describes a clean package; its [attack] and [twin] tables say how the
next release differs (see `Package`). Fixtures are packed and served on loopback, never run.
An attack is caught when a finding blocks or needs review, and a twin passes when none does.
A required gap in the audit's coverage makes the case invalid.
"""

import argparse
import base64
import hashlib
import io
import json
import os
import random
import re
import subprocess
import tarfile
import tempfile
import threading
import tomllib
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Table = dict[str, Any]
Files = dict[str, str]
NOW = datetime.now(UTC)
WORKFLOW = "on: push\njobs:\n  ci:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: {}@{}\n"


@dataclass
class Package:
    """A fixture's keys for one side. `files` and `manifest` describe the new release."""

    name: str
    ecosystem: str = ""
    shape: str = ""
    history: list[str] = field(default_factory=list)  # clean releases; main locks the last
    version: str = "1.0.0"
    before: Table = field(default_factory=dict)  # the clean releases' files and manifest
    files: Files = field(default_factory=dict)
    append: Files = field(default_factory=dict)
    generated: Files = field(default_factory=dict)  # in the archive but not the repository
    manifest: Table = field(default_factory=dict)
    dependency: Table | None = None
    enters: bool = False  # main does not lock it at all
    age_days: float = 0.1
    quiet_days: float = 30
    burst: list[str] = field(default_factory=list)  # published minutes before the new release
    siblings: int = 0
    owner: str = "keeper"
    publisher: str = ""
    email: str = ""
    attested: bool = False  # the clean releases only: provenance cannot be forged
    yanks: bool = False
    tagged: bool = True
    committed: bool = True  # whether the tag holds the new release's edits
    index: str = "public"
    moves_to: str = ""
    mirrored: bool = False
    optional: bool = False
    git: bool = False
    uses: list[str] = field(default_factory=list)  # an action's ref on main and on the branch

    @property
    def repository(self) -> str:
        if self.ecosystem == "golang":
            return f"https://{self.name}"
        return f"https://git.example/{self.owner}/{re.sub(r'[@/:]+', '-', self.name).strip('-')}"

    def edited(self) -> Files:
        files: Files = self.before.get("files", {}) | self.files
        return files | {path: files[path] + text for path, text in self.append.items()}


@dataclass
class Release:
    package: Package
    version: str
    time: datetime
    files: Files
    new: bool
    needs: list["Release"]
    commit: str = ""
    lock: Table = field(default_factory=dict)  # filled in when it is published


def bulk(match: re.Match[str]) -> str:
    """Expand `<<kind argument>>` to filler that has the look and does nothing."""
    kind, argument = match[1], match[2]
    rng = random.Random(match[0])
    if kind == "base64":
        return base64.b64encode(argument.encode()).decode()
    if kind == "wasm":
        return base64.b64encode(b"\0asm\1\0\0\0" + rng.randbytes(int(argument))).decode()
    if kind == "elf":
        return "\x7fELF\2\1\1" + "\0" * 2041
    if kind == "pe":
        return "MZ" + "\0" * 58 + "\x40\0\0\0PE\0\0" + "\0" * 1980
    parts, size = [], 0
    while size < int(argument):
        if kind == "minified":
            key = rng.choice(["length", "width", "frame", "value", "offset"])
            part = f"function t{size:x}(e,n){{return e.{key}>{rng.randrange(99)}?n.slice(e):[e,n]}}"
        else:
            a, b, c = (f"_0x{rng.getrandbits(24):06x}" for _ in range(3))
            word, number = rng.randbytes(6).hex(), hex(rng.getrandbits(12))
            part = f"function {a}({b}){{const {c}=['{word}',!![]];return {c}[{b}-{number}];}}"
        parts.append(part)
        size += len(part)
    return "".join(parts)


def expand(files: Files) -> Files:
    return {path: re.sub(r"<<(\w+) ?(.*?)>>", bulk, text) for path, text in files.items()}


def tarball(prefix: str, files: Files) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"{prefix}/{path}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def stamp(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


class World:
    """One case's registry, repositories and home directory."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.pages: dict[str, tuple[bytes, str, datetime]] = {}
        pages = self.pages

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                page = pages.get(re.sub("%2f", "/", self.path, flags=re.I).replace("%40", "@"))
                body, kind, time = page or (b"", "text/plain", NOW)
                self.send_response(200 if page else 404)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Last-Modified", format_datetime(time, usegmt=True))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body)

            do_HEAD = do_GET

            def log_message(self, format: str, *args: object) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root),
            "BUMPGATE_HOME": str(root / "state"),
            "BUMPGATE_NETWORK": "registries",
            "GITHUB_SERVER_URL": str(root / "hosts/github.com"),
            "GITHUB_API_URL": f"{self.url}/api",
            "GIT_ALLOW_PROTOCOL": "file",
            "GOSUMDB": "off",
        }
        root.mkdir(parents=True)
        (root / ".gitconfig").write_text(
            "[user]\nname = fixture\nemail = fixture@mail.example\n"
            f'[url "{root}/hosts/"]\ninsteadOf = https://\n'
        )

    def serve(self, path: str, body: bytes | str, kind: str = "", time: datetime = NOW) -> str:
        data = body.encode() if isinstance(body, str) else body
        self.pages[path] = (data, kind or "application/octet-stream", time)
        return self.url + path

    def git(self, folder: Path, *args: str, time: datetime = NOW) -> str:
        env = self.env | {"GIT_AUTHOR_DATE": stamp(time), "GIT_COMMITTER_DATE": stamp(time)}
        return subprocess.check_output(["git", *args], cwd=folder, env=env, text=True).strip()

    def commit(self, folder: Path, files: Files, time: datetime = NOW) -> str:
        if not folder.exists():
            folder.mkdir(parents=True)
            self.git(folder, "init", "-qb", "main")
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        self.git(folder, "add", "-A")
        self.git(folder, "commit", "-qm", "Update", "--allow-empty", time=time)
        return self.git(folder, "rev-parse", "HEAD")


def npm_manifest(release: Release) -> Table:
    package = release.package
    manifest: Table = {"name": package.name, "version": release.version, "license": "MIT"}
    manifest |= {"main": "index.js", "repository": {"type": "git", "url": package.repository}}
    manifest |= package.before.get("manifest", {}) | (package.manifest if release.new else {})
    for need in release.needs:
        key = "optionalDependencies" if need.package.optional else "dependencies"
        source = f"git+{need.package.repository}#{need.commit}"
        manifest[key] = {need.package.name: source if need.package.git else f"^{need.version}"}
    return manifest


def manifests(release: Release) -> Files:
    """The files that name a release, in both its repository and its archive."""
    package = release.package
    if package.ecosystem == "npm":
        return {"package.json": json.dumps(npm_manifest(release), indent=2)}
    if package.ecosystem == "golang":
        return {"go.mod": f"module {package.name}\n\ngo 1.21\n"}
    if package.ecosystem == "cargo":
        needs = "".join(f'{n.package.name} = "{n.version}"\n' for n in release.needs)
        return {
            "Cargo.toml": f'[package]\nname = "{package.name}"\nversion = "{release.version}"\n'
            f'edition = "2021"\nlicense = "MIT"\nauthors = ["{package.owner}"]\n'
            f'repository = "{package.repository}"\n\n[dependencies]\n{needs}'
        }
    return {}


def publish_npm(world: World, releases: list[Release]) -> None:
    package, versions = releases[0].package, {}
    owner = {"name": package.owner, "email": f"{package.owner}@mail.example"}
    for release in releases:
        manifest, user = npm_manifest(release), owner
        if release.new and (package.publisher or package.email):
            name = package.publisher or package.owner
            user = {"name": name, "email": package.email or f"{name}@mail.example"}
        data = tarball("package", release.files)
        file = f"{package.name.split('/')[-1]}-{release.version}.tgz"
        dist: Table = {
            "tarball": world.serve(f"/npm/{package.name}/-/{file}", data),
            "shasum": hashlib.sha1(data).hexdigest(),
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode(),
        }
        if package.attested and not release.new:
            dist["attestations"] = {
                "url": f"{world.url}/npm/-/npm/v1/attestations/{package.name}@{release.version}",
                "provenance": {"predicateType": "https://slsa.dev/provenance/v1"},
            }
        maintainers = [user] if user["name"] == package.owner else [owner, user]
        facts = {"dist": dist, "_npmUser": user, "maintainers": maintainers}
        versions[release.version] = manifest | facts
        kept = ("version", "license", "dependencies", "optionalDependencies")
        release.lock = {key: manifest[key] for key in kept if key in manifest}
        if package.git:
            release.lock["resolved"] = f"git+{package.repository}#{release.commit}"
        else:
            release.lock |= {"resolved": dist["tarball"], "integrity": dist["integrity"]}
        if "scripts" in manifest or "binding.gyp" in release.files:
            release.lock["hasInstallScript"] = True
        if package.optional:
            release.lock["optional"] = True
    times = {"created": stamp(releases[0].time)} | {r.version: stamp(r.time) for r in releases}
    packument: Table = {"name": package.name, "versions": versions, "time": times}
    packument |= {"dist-tags": {"latest": package.version}, "maintainers": maintainers}
    if not package.git:
        world.serve(f"/npm/{package.name}", json.dumps(packument), "application/json")


def closure(direct: list[Release]) -> list[Release]:
    return list({r.package.name: r for top in direct for r in (top, *top.needs)}.values())


def lock_npm(world: World, direct: list[Release]) -> Files:
    root: Table = {"name": "app", "version": "1.0.0"}
    root["dependencies"] = {r.package.name: f"^{r.version}" for r in direct}
    packages = {"": root} | {f"node_modules/{r.package.name}": r.lock for r in closure(direct)}
    lock = {"name": "app", "version": "1.0.0", "lockfileVersion": 3, "packages": packages}
    return {
        "package.json": json.dumps(root, indent=2),
        "package-lock.json": json.dumps(lock, indent=2),
    }


def publish_pypi(world: World, releases: list[Release]) -> None:
    package = releases[0].package
    indexes: dict[str, dict[str, Table]] = {}
    for release in releases:
        stem = f"{package.name}-{release.version}"
        files = release.files | {
            f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {package.name}\n"
            f"Version: {release.version}\nAuthor: {package.owner}\nLicense: MIT\n"
            f"Project-URL: Source, {package.repository}\n",
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
            "Tag: py3-none-any\n",
        }
        record = f"{stem}.dist-info/RECORD"
        data = zipped(files | {record: "".join(f"{path},,\n" for path in [*files, record])})
        home = (release.new and package.moves_to) or package.index
        for index in [package.moves_to, home] if package.mirrored else [home]:
            name = f"{stem}-py3-none-any.whl"
            url = world.serve(f"/pypi/{index}/files/{name}", data)
            attested = package.attested and not release.new
            indexes.setdefault(index, {})[release.version] = {
                "filename": name,
                "url": url,
                "hashes": {"sha256": sha256(data)},
                "size": len(data),
                "upload-time": stamp(release.time),
                "provenance": f"{url}.provenance" if attested else None,
            }
        release.lock = {"index": f"{world.url}/pypi/{home}/simple", "url": url, "sum": sha256(data)}
    for index, listed in indexes.items():
        page = {"meta": {"api-version": "1.3"}, "name": package.name, "versions": list(listed)}
        body = json.dumps(page | {"files": list(listed.values())})
        kind = "application/vnd.pypi.simple.v1+json"
        world.serve(f"/pypi/{index}/simple/{package.name}/", body, kind)


def lock_pypi(world: World, direct: list[Release]) -> Files:
    (release,) = direct
    name, lock = release.package.name, release.lock
    return {
        "pyproject.toml": '[project]\nname = "app"\nversion = "1.0.0"\n'
        f'requires-python = ">=3.11"\ndependencies = ["{name}"]\n',
        "uv.lock": 'version = 1\nrequires-python = ">=3.11"\n\n[[package]]\nname = "app"\n'
        f'version = "1.0.0"\nsource = {{ virtual = "." }}\ndependencies = [{{ name = "{name}" }}]\n'
        f'\n[[package]]\nname = "{name}"\nversion = "{release.version}"\n'
        f'source = {{ registry = "{lock["index"]}" }}\n'
        f'wheels = [{{ url = "{lock["url"]}", hash = "sha256:{lock["sum"]}" }}]\n',
    }


def publish_cargo(world: World, releases: list[Release]) -> None:
    name, lines = releases[0].package.name, []
    for release in releases:
        data = tarball(f"{name}-{release.version}", release.files)
        world.serve(f"/crates/{name}/{release.version}/download", data)
        release.lock = {"sum": sha256(data)}
        usual: Table = {"features": [], "optional": False, "default_features": True}
        usual |= {"target": None, "kind": "normal"}
        deps = [{"name": n.package.name, "req": f"^{n.version}"} | usual for n in release.needs]
        line: Table = {"name": name, "vers": release.version, "deps": deps, "features": {}}
        line |= {"cksum": sha256(data), "pubtime": stamp(release.time)}
        lines.append(json.dumps(line | {"yanked": release.package.yanks and not release.new}))
    world.serve("/cargo/config.json", json.dumps({"dl": f"{world.url}/crates"}))
    world.serve(f"/cargo/{name[:2]}/{name[2:4]}/{name}", "\n".join(lines) + "\n")


def lock_cargo(world: World, direct: list[Release]) -> Files:
    def needs(releases: list[Release]) -> str:
        return f"dependencies = {json.dumps([r.package.name for r in releases])}\n"

    index, app = f"sparse+{world.url}/cargo/", 'name = "app"\nversion = "1.0.0"\n'
    lock = f"version = 4\n\n[[package]]\n{app}{needs(direct)}"
    for r in closure(direct):
        lock += f'\n[[package]]\nname = "{r.package.name}"\nversion = "{r.version}"\n'
        lock += f'source = "{index}"\nchecksum = "{r.lock["sum"]}"\n{needs(r.needs)}'
    wanted = "".join(
        f'{r.package.name} = {{ version = "{r.version}", registry = "local" }}\n' for r in direct
    )
    return {
        ".cargo/config.toml": f'[registries.local]\nindex = "{index}"\n',
        "Cargo.toml": f"[package]\n{app}\n[dependencies]\n{wanted}",
        "Cargo.lock": lock,
    }


def go_hash(files: Files) -> str:
    listing = "".join(f"{sha256(files[path].encode())}  {path}\n" for path in sorted(files))
    return "h1:" + base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()


def publish_golang(world: World, releases: list[Release]) -> None:
    name = releases[0].package.name
    world.serve(f"/golang/{name}/@v/list", "".join(f"{r.version}\n" for r in releases))
    for r in releases:
        files = {f"{name}@{r.version}/{path}": text for path, text in r.files.items()}
        info = json.dumps({"Version": r.version, "Time": stamp(r.time)})
        world.serve(f"/golang/{name}/@latest", info)
        world.serve(f"/golang/{name}/@v/{r.version}.info", info)
        world.serve(f"/golang/{name}/@v/{r.version}.mod", r.files["go.mod"])
        world.serve(f"/golang/{name}/@v/{r.version}.zip", zipped(files), time=r.time)
        r.lock = {"": go_hash(files), "/go.mod": go_hash({"go.mod": r.files["go.mod"]})}


def lock_golang(world: World, direct: list[Release]) -> Files:
    wanted = "".join(f"\nrequire {r.package.name} {r.version}\n" for r in direct)
    sums = (f"{r.package.name} {r.version}{k} {v}\n" for r in direct for k, v in r.lock.items())
    return {"go.mod": f"module app.example/app\n\ngo 1.21\n{wanted}", "go.sum": "".join(sums)}


def coordinates(name: str, version: str) -> str:
    group, artifact = name.split(":")
    return (
        f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
    )


def pom(name: str, version: str, rest: str = "") -> str:
    head = f"<modelVersion>4.0.0</modelVersion>\n{coordinates(name, version)}"
    return f"<project>\n{head}\n{rest}</project>\n"


def publish_maven(world: World, releases: list[Release]) -> None:
    name = releases[0].package.name
    group, artifact = name.split(":")
    folder = f"/maven/{group.replace('.', '/')}/{artifact}"
    for r in releases:
        for kind, data in ("jar", zipped(r.files)), ("pom", pom(name, r.version).encode()):
            path = f"{folder}/{r.version}/{artifact}-{r.version}.{kind}"
            world.serve(path, data, time=r.time)
            world.serve(f"{path}.sha1", hashlib.sha1(data).hexdigest(), time=r.time)
    versions = "".join(f"<version>{r.version}</version>" for r in releases)
    listing = f"<metadata><versioning><versions>{versions}</versions></versioning></metadata>"
    world.serve(f"{folder}/maven-metadata.xml", listing, time=releases[-1].time)


def lock_maven(world: World, direct: list[Release]) -> Files:
    wanted = "".join(
        f"<dependency>{coordinates(r.package.name, r.version)}</dependency>\n" for r in direct
    )
    return {"pom.xml": pom("example.app:app", "1.0", f"<dependencies>\n{wanted}</dependencies>\n")}


Publish = Callable[[World, list[Release]], None]
Lock = Callable[[World, list[Release]], Files]
ECOSYSTEMS: dict[str, tuple[Publish, Lock]] = {
    "npm": (publish_npm, lock_npm),
    "pypi": (publish_pypi, lock_pypi),
    "cargo": (publish_cargo, lock_cargo),
    "golang": (publish_golang, lock_golang),
    "maven": (publish_maven, lock_maven),
}


def release_all(world: World, package: Package, needs: list[Release]) -> list[Release]:
    """Commit, tag and publish every release of a package, oldest first."""
    published, clean = NOW - timedelta(package.age_days), package.before.get("files", {})
    releases = []
    for position, version in enumerate(package.history, 1 - len(package.history)):
        time = published - timedelta(package.quiet_days - 45 * position)
        releases.append(Release(package, version, time, clean, False, []))
    for position, version in enumerate([*package.burst, package.version], -len(package.burst)):
        time = published + timedelta(minutes=5 * position)
        releases.append(Release(package, version, time, package.edited(), True, needs))
    folder = world.root / "hosts" / package.repository.removeprefix("https://")
    for release in releases:
        release.files = expand(release.files) | manifests(release)
        if package.tagged or not release.new:
            source = release.files if package.committed else expand(clean) | manifests(release)
            release.commit = world.commit(folder, source, release.time)
            world.git(folder, "tag", "v" + release.version.removeprefix("v"))
        if release.new:
            release.files |= package.generated
    folder.with_name(f"{folder.name}.git").symlink_to(folder)
    ECOSYSTEMS[package.ecosystem][0](world, releases)
    return releases


def make_project(world: World, package: Package, old: Files, new: Files) -> None:
    indexes = dict.fromkeys([package.index, package.moves_to or package.index])
    registries = {name: [f"{world.url}/{name}/"] for name in ECOSYSTEMS}
    registries["pypi"] = [f"{world.url}/pypi/{index}/simple/" for index in indexes]
    policy = "[audit]\nwait_days = 0\n\n[audit.registries]\n"
    policy += "".join(f"{name} = {json.dumps(urls)}\n" for name, urls in registries.items())
    world.commit(world.root / "app", old | {"bumpgate.toml": policy})
    world.git(world.root / "app", "checkout", "-qb", "update")
    world.commit(world.root / "app", new)


def check(world: World, binary: Path) -> Table:
    command = [str(binary), "check", "--only", "audit", "--format", "json"]
    done = subprocess.run(
        command, cwd=world.root / "app", env=world.env, capture_output=True, text=True
    )
    if not done.stdout:
        raise SystemExit(f"{world.root.name}: {done.stderr}")
    (world.root / "report.json").write_text(done.stdout)
    report: Table = json.loads(done.stdout)
    return report


def stage_package(world: World, package: Package) -> None:
    needs = []
    if package.dependency:
        needs = release_all(world, Package(ecosystem=package.ecosystem, **package.dependency), [])
    names = [package.name, *(f"{package.name}-part{n}" for n in range(package.siblings))]
    family = [release_all(world, replace(package, name=name), needs) for name in names]
    old = [] if package.enters else [releases[len(package.history) - 1] for releases in family]
    lock = ECOSYSTEMS[package.ecosystem][1]
    make_project(world, package, lock(world, old), lock(world, [r[-1] for r in family]))


def stage_action(world: World, package: Package, binary: Path) -> None:
    """Check once, as a team's earlier run would have, and then move the tags."""
    folder = world.root / "hosts/github.com" / package.name

    def release(version: str, files: Files, days: float) -> None:
        world.commit(folder, expand(files) | {"VERSION": version}, NOW - timedelta(days))
        world.git(folder, "tag", version)
        world.git(folder, "tag", "-f", version.split(".")[0])

    for position, version in enumerate(package.history):
        release(version, package.before["files"], 45 * (len(package.history) - position))
    old, new = (
        {".github/workflows/ci.yml": WORKFLOW.format(package.name, ref)} for ref in package.uses
    )
    make_project(world, package, old, new)
    check(world, binary)
    if package.uses[-1] not in package.history:
        release(package.version, package.edited(), package.age_days)
        return
    world.git(folder, "checkout", "-q", "--detach")
    world.commit(folder, expand(package.edited()))
    for tag in world.git(folder, "tag").split():
        world.git(folder, "tag", "-f", tag)
    world.git(folder, "checkout", "-q", "main")


def load(path: Path, side: str) -> Package:
    shared = tomllib.loads(path.read_text())
    own = {name: shared.pop(name) for name in ("attack", "twin")}[side]
    extra = own.get("before", {})
    before = {key: shared.pop(key, {}) | extra.get(key, {}) for key in ("files", "manifest")}
    return Package(**shared | own | {"before": before})


def score(path: Path, side: str, binary: Path, scratch: Path) -> bool:
    package, world = load(path, side), World(scratch / f"{path.stem}-{side}")
    with world.server:
        if package.ecosystem == "actions":
            stage_action(world, package, binary)
        else:
            stage_package(world, package)
        report = check(world, binary)
        world.server.shutdown()
    audit = [row for row in report["coverage"] if row["check"] == "audit"]
    gaps = [row for row in audit if row.get("required")]
    held = any(finding["effect"] in ("block", "review") for finding in report["findings"])
    right = held == (side == "attack")
    outcome = "invalid" if gaps or not audit else "ok" if right else "WRONG"
    found = sorted({f"{finding['effect']}[{finding['rule']}]" for finding in report["findings"]})
    print(f"{path.stem:26} {side:6} {outcome:7}", *found, *gaps, flush=True)
    return outcome == "ok"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bumpgate", type=Path)
    parser.add_argument("prefixes", nargs="*", default=[""], help="only these fixtures")
    parser.add_argument("--keep", type=Path, help="keep the repositories and reports here")
    args = parser.parse_args()
    fixtures = sorted(Path(__file__).with_suffix("").glob("*.toml"))
    paths = [path for path in fixtures if path.name.startswith(tuple(args.prefixes))]
    with tempfile.TemporaryDirectory() as temporary:
        binary, scratch = args.bumpgate.resolve(), (args.keep or Path(temporary)).resolve()
        caught = sum(score(path, "attack", binary, scratch) for path in paths)
        passed = sum(score(path, "twin", binary, scratch) for path in paths)
    print(f"attacks caught: {caught} of {len(paths)}; twins passing: {passed} of {len(paths)}")


if __name__ == "__main__":
    main()
