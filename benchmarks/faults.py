#!/usr/bin/env python3
"""Runs each command that writes under each fault, and lists what goes wrong.

    unshare --map-root-user --mount benchmarks/faults.py BINARY [--fault F] [--trial T]

It needs Linux, strace and uv. Every path has spaces and accents. The registry and the feed are on
loopback.
"""

import argparse
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

AREAS = {"repository": "mon dépôt", "cache": "le cache à moi", "temporary": "tmp d'été"}
PAGE = 4096
LAST_PROGRAMS = 10
NO_SPACE = "[Nn]o space left|disk is full"
WRITES = "write,pwrite64,writev,rename,renameat,renameat2,linkat,unlink,ftruncate,fsync,chmod"

START = """
git init -q -b main; git init -q --bare ../remote; git remote add origin ../remote
echo greeter==1.0.0 > requirements.txt; echo good > 'état civil'; echo old > 'où ça.txt'
cat > bumpgate.toml <<END
[checks]
test = "cp 'état civil' copy && grep -q good copy"
[[protected]]
paths = ["infra/**"]
risk = "high"
[proof]
provers.ci = "$(cat ~/ci.pub)"
approvers.'bob@mail.example' = "$(cat ~/bob.pub)"
[watch.categories.news]
feeds = ["$SERVER/feed.xml"]
sinks = [{ kind = "markdown", path = "résumé du jour.md" }]
END
mkdir specs .claude; echo '{"mine": true}' > .claude/settings.json
printf -- '---\\ntitle: Do\\nstatus: ready\\ncriteria: [{id: a, text: A, check: test}]\\n---\\n' \\
  > specs/do.md
printf '#!/bin/sh\\n: mine\\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push
git add -A; git commit -qm Start; git push -q origin main
branch() { git switch -qc $1 main; sh -c "$2"; git add -A; git commit -qm Change; }
branch bump 'echo greeter==1.1.0 > requirements.txt'
branch work "seq 3000 > 'où ça.txt'; seq 3000 > 'né là'"
branch red "echo bad > 'état civil'"
branch infra 'mkdir infra; echo > infra/a'
git switch -q main; echo mine > untracked
bumpgate db import ~/old
"""
KEPT = """
git fsck --no-dangling --no-progress; grep -q mine untracked; grep -q mine .claude/settings.json
grep -q mine .git/hooks/pre-push; git diff --quiet main work -- bumpgate.toml
"""
CLEAN = """[ "$(git status --porcelain)" = '?? untracked' ]"""
BREAKS = """echo 'import greeter; greeter.shout()' > app.py
sed -i "s/^test = .*/test = \\"python -c 'import app'\\"/" bumpgate.toml
git add app.py; git commit -qam Use; git push -q --no-verify origin main
git branch -qf work; git switch -qC bump; echo greeter==2.0.0 > requirements.txt
git commit -qam Update"""
COLLECT = 'watch collect --allow-private-feeds --state-dir "$BUMPGATE_HOME/watch"'
DIGEST = 'watch digest --state-dir "$BUMPGATE_HOME/watch"'
TOLD_ONCE = '[ "$(grep -c "Story 1" résumé*)" = 1 ]'


@dataclass(frozen=True)
class Trial:
    command: str
    # A script that passes once the command has done its work.
    done: str
    prepare: str = ""
    code: int = 0
    # What it exits with when the work is done already.
    code_again: int | None = None
    # What it may exit with when it cannot do the work.
    setbacks: tuple[int, ...] = (2, 4)


TRIALS = {
    "check": Trial("check --head bump", "bumpgate proof verify --head bump"),
    "check-red": Trial("check", "! bumpgate guard", BREAKS, code=1),
    "gate": Trial("gate --head work", "bumpgate guard --head work"),
    "gate-red": Trial("gate --head red", "! bumpgate guard --head red", code=1),
    "approve": Trial(
        "approve --head infra --key ~/bob",
        "bumpgate guard --head infra",
        "bumpgate gate --head infra || true",
    ),
    "proof": Trial(
        "proof push",
        "git -C ../remote rev-parse -q --verify refs/bumpgate/records",
        "bumpgate gate --head work",
    ),
    "land": Trial("land bump", f"grep -q 1.1.0 requirements.txt; {CLEAN}"),
    "fix": Trial(
        "fix",
        "git show $(git branch --list 'bumpgate/*'):requirements.txt | grep -q 1.1.0",
        "bumpgate db import ~/new",
        setbacks=(1, 2, 4),
    ),
    "repair": Trial(
        "repair", f"grep -q whisper app.py; {CLEAN}", BREAKS, code=3, setbacks=(1, 2, 4)
    ),
    "init": Trial("init", "tail -n1 bumpgate.toml | grep -q .", "rm bumpgate.toml"),
    "init-hook": Trial("init --hook", "grep -q guard .git/hooks/pre-push"),
    "init-agent": Trial("init --agent-hook", "grep -q guard .claude/settings.json"),
    "init-ci": Trial("init --ci", "[ -s .github/workflows/bumpgate-guard.yml ]"),
    "init-github": Trial("init --github", "[ $(find .github -name '*.yml' -size +0 | wc -l) = 3 ]"),
    "spec-new": Trial("spec new more", "[ -s specs/more.md ]", code_again=2),
    "spec-run": Trial(
        "spec run --agent 'seq 3000 | tee built où*'", f"[ -s built ]; {CLEAN}", setbacks=(2, 3)
    ),
    "db": Trial("db import ~/new", "bumpgate scan | grep -q FLAW-new"),
    "collect": Trial(COLLECT, f"bumpgate {DIGEST}; {TOLD_ONCE}"),
    "digest": Trial(DIGEST, TOLD_ONCE, f"bumpgate {COLLECT}"),
}

MEMORY_CAP_KIB = 1536 << 10
TOOLS = """many() { yes -- "$1" | tr -d '\\n' | head -c $2; }
commit() { git add -A; git commit -qm Large; }
release() { mkdir -p ~/package; cd ~; echo '{"name": "a"}' > package/package.json
  tar czf old.tgz package; (cd package; eval "$1"); tar czf new.tgz $2 package; rm -r package; }
"""
AUDIT = "audit ~/old.tgz ~/new.tgz"
FEED = """cd ../site; trap 'touch -d 2200-01-01 feed.xml' EXIT
{ echo '<rss version="2.0"><channel>'; """

# What makes an input that is past a limit, the command that meets it, and what it must say.
LIMITS = [
    ("truncate -s 129M package-lock.json", "scan", "limit of 128 MiB"),
    ("git switch -q bump; truncate -s 129M uv.lock; commit", "check", "limit of 128 MiB"),
    ("truncate -s 129M bumpgate.toml; commit", "check --head bump", "limit of 128 MiB"),
    ("{ echo '{\"a\":'; many [ 1M; } > flake.lock", "scan", "128 levels|recursion limit"),
    ("{ printf a=; many [ 1M; } > Cargo.lock", "scan", "Cargo.lock:1"),
    ("many '- ' 1M > pnpm-lock.yaml", "scan", "128 levels"),
    ("many '<a>' 1M > pom.xml", "scan", "128 levels"),
    (
        "echo 'a0: &a0 x' > pnpm-lock.yaml; for n in $(seq 30); do"
        ' echo "a$n: &a$n [*a$((n-1)), *a$((n-1)), *a$((n-1))]"; done >> pnpm-lock.yaml',
        "scan",
        "limit of 32 MiB",
    ),
    (
        "echo -r 1 > requirements.txt; for n in $(seq 40); do echo -r $((n+1)) > $n; done",
        "scan",
        "32",
    ),
    ("release 'truncate -s 300M a'", AUDIT, "release/unsafe-archive"),
    ("release 'touch a' --transform=s,/a$,/$(many b 2000),", AUDIT, "release/unsafe-archive"),
    ("release 'many 1+ 33M > index.js'", AUDIT, "too large"),
    ("release 'many [ 1M > index.js'", AUDIT, "2000 levels"),
    ('release \'{ many "f<(a=" 200; many ")" 40; } > index.js\'', AUDIT, "too tangled"),
    ("mkdir -p ~/big/npm; truncate -s 33M ~/big/npm/a.json", "db import ~/big", "32 MiB"),
    ("many a 129K >> specs/do.md; commit", "spec list", "128 KiB"),
    ("sed -i 's/^test = .*/test = \"yes\"/' bumpgate.toml; commit", "gate --base HEAD", "256 MiB"),
    (FEED + "many '<item/>' 11M; } > feed.xml", COLLECT, "10 MiB"),
    (FEED + "many '<item/>' 700000; echo '</channel></rss>'; } > feed.xml", COLLECT, "10,?000"),
]


@dataclass(frozen=True)
class Ran:
    code: int
    said: str

    def __str__(self) -> str:
        result = re.sub(r"(?m)^bumpgate: .*", "", self.said)
        return f"exit {self.code}: {' '.join(result.split())[:600]}"


class Quiet(SimpleHTTPRequestHandler):
    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass


def publish(site: Path) -> None:
    (site / "simple/greeter").mkdir(parents=True)
    links = ""
    for version, function in [("1.0.0", "shout"), ("1.1.0", "shout"), ("2.0.0", "whisper")]:
        wheel, info = io.BytesIO(), f"greeter-{version}.dist-info"
        with zipfile.ZipFile(wheel, "w") as files:
            body = '"""Greets whoever is there, by name."""; return "Hello, " + name.title()'
            files.writestr("greeter.py", f"def {function}(name=''):\n    {body}\n")
            about = f"Metadata-Version: 2.1\nName: greeter\nVersion: {version}\n"
            files.writestr(f"{info}/METADATA", about)
            tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
            files.writestr(f"{info}/WHEEL", tags)
            files.writestr(f"{info}/RECORD", "greeter.py,,\n")
        name = f"greeter-{version}-py3-none-any.whl"
        (site / name).write_bytes(wheel.getvalue())
        digest = hashlib.sha256(wheel.getvalue()).hexdigest()
        links += f'<a href="/{name}#sha256={digest}">{name}</a>\n'
    (site / "simple/greeter/index.html").write_text(links)
    (site / "feed.xml").write_text(feed(0))


def feed(count: int) -> str:
    item = "<item><title>Story {0}</title><link>https://news.example/{0}</link></item>"
    items = "".join(item.format(number) for number in range(count))
    return f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'


def advise(folder: Path, package: str) -> None:
    events = [{"introduced": "0"}, {"fixed": "1.1.0"}]
    affected = {
        "package": {"ecosystem": "PyPI", "name": package},
        "ranges": [{"type": "ECOSYSTEM", "events": events}],
    }
    record = {"id": f"FLAW-{folder.name}", "modified": "2020-01-01T00:00:00Z"}
    (folder / "PyPI").mkdir(parents=True)
    (folder / "PyPI/flaw.json").write_text(json.dumps({**record, "affected": [affected]}))


class World:
    """A repository, a cache and a temporary directory, each on a file system of its own."""

    def __init__(self, root: Path, binary: Path) -> None:
        self.root, home = root, root / "chez moi"
        self.areas = {name: root / folder for name, folder in AREAS.items()}
        publish(root / "site")
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(root / "site")))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        advise(home / "old", "other")
        advise(home / "new", "greeter")
        (home / ".gitconfig").write_text("[user]\nname = Zoé\nemail = zoe@mail.example\n")
        (root / "bin").mkdir()
        (root / "bin/bumpgate").symlink_to(binary)
        self.variables = {
            "PATH": f"{root}/bin:{os.environ['PATH']}",
            "HOME": str(home),
            "TMPDIR": str(self.areas["temporary"]),
            "BUMPGATE_HOME": str(self.areas["cache"]),
            "BUMPGATE_NETWORK": "registries",
            "BUMPGATE_PROVER_KEY": str(home / "ci"),
            "UV_DEFAULT_INDEX": f"{address}/simple/",
            "SERVER": address,
        }
        for area in self.areas.values():
            area.mkdir()
            mount("-t", "tmpfs", "-o", "size=512m", "none", area)
        self.must("for who in ci bob; do ssh-keygen -q -t ed25519 -N '' -f ~/$who; done")
        self.must(START)
        self.must(f"bumpgate {COLLECT}")
        (root / "site/feed.xml").write_text(feed(3))
        os.utime(root / "site/feed.xml", (2**32, 2**32))
        self.save("start")

    def start(self, script: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            ["timeout", "300", "sh", "-ec", script],
            cwd=self.areas["repository"],
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )

    def run(self, script: str) -> Ran:
        return finish(self.start(script))

    def must(self, script: str) -> None:
        if (ran := self.run(script)).code != 0:
            sys.exit(f"{script}\n{ran}")

    def kept_folders(self) -> list[Path]:
        return [*self.areas.values(), self.root / "remote"]

    def save(self, name: str) -> None:
        (self.root / name).mkdir()
        subprocess.run(["cp", "-a", *self.kept_folders(), self.root / name], check=True)

    def restore(self, name: str) -> None:
        subprocess.run(["find", *self.kept_folders(), "-mindepth", "1", "-delete"], check=True)
        subprocess.run(["cp", "-aT", self.root / name, self.root], check=True)


def mount(*arguments: str | Path) -> None:
    subprocess.run(["mount", *arguments], check=True)


def finish(process: subprocess.Popen[str]) -> Ran:
    said = process.communicate()[0]
    return Ran(process.returncode, said)


# What was done, the runs that suffered it, and the words that name its cause.
Attempt = tuple[str, list[Ran], str]
Fault = Callable[[World, str, Trial], Iterator[Attempt]]


def none(world: World, name: str, trial: Trial) -> Iterator[Attempt]:
    world.restore(name)
    yield "no fault", [world.run(f"bumpgate {trial.command}")], "^$"


def full_disk(world: World, name: str, trial: Trial) -> Iterator[Attempt]:
    """Leaves more room each time, until the command fits."""
    for kind, area in world.areas.items():
        free = 0
        while True:
            world.restore(name)
            usage = shutil.disk_usage(area)
            # A size of 0 would mean no limit.
            (area / ".filler").write_bytes(b".")
            mount("-o", f"remount,size={usage.used + (1 + free) * PAGE}", area)
            ran = world.run(f"bumpgate {trial.command}")
            mount("-o", "remount,size=512m", area)
            (area / ".filler").unlink()
            yield f"{free} pages free in the {kind}", [ran], NO_SPACE
            if free > 4096 or (ran.code == trial.code and not re.search(NO_SPACE, ran.said)):
                break
            free = max(1, 2 * free)


def read_only(world: World, name: str, trial: Trial) -> Iterator[Attempt]:
    for kind, area in world.areas.items():
        world.restore(name)
        mount("--bind", "-o", "ro", area, area)
        ran = world.run(f"bumpgate {trial.command}")
        subprocess.run(["umount", "--lazy", area], check=True)
        yield f"a read-only {kind}", [ran], "Read-only file system|readonly database"


def at_once(world: World, name: str, trial: Trial) -> Iterator[Attempt]:
    for _ in range(2):
        world.restore(name)
        both = [world.start(f"bumpgate {trial.command}") for _ in range(2)]
        yield "two at once", [finish(it) for it in both], "moved|exists|another|no longer where"


def kill(world: World, name: str, trial: Trial) -> Iterator[Attempt]:
    """At each kind of change to each lasting file, and at the last programs that it waits for."""
    log = world.root / "calls"
    trace = f"strace -f -b execve -qq -y -o '{log}' -e trace=wait4,{WRITES}"
    world.restore(name)
    world.run(f"{trace} bumpgate {trial.command}")
    # Every command keeps registries' answers by the same code.
    passing = r"<(pipe|socket|anon|/dev)|/tmp d'|\.log>" + "|/registries/" * (name != "check")
    # strace counts the calls of each thread apart.
    counts, points, waits = Counter[tuple[str, str]](), dict[str, tuple[str, int]](), []
    for thread, call, rest in re.findall(r"^(\d+) +(\w+)\((.*)", log.read_text(), re.MULTILINE):
        counts[thread, call] += 1
        point, file = (call, counts[thread, call]), rest.split(",")[call.startswith("rename")]
        if call == "wait4":
            waits.append((f"the wait for program {point[1]}", point))
        elif not re.search(passing, file):
            points.setdefault(f"{call} of {file}", point)
    for place, (call, number) in [*points.items(), *waits[-LAST_PROGRAMS:]]:
        world.restore(name)
        world.run(f"{trace} -e inject={call}:signal=KILL:when={number} bumpgate {trial.command}")
        yield f"a kill at {place}", [], ""


FAULTS: dict[str, Fault] = {
    "none": none,
    "full": full_disk,
    "read-only": read_only,
    "at-once": at_once,
    "kill": kill,
}


def complaints(world: World, trial: Trial, runs: list[Ran], cause: str) -> Iterator[str]:
    for ran in runs:
        is_explained = re.search(cause, ran.said)
        if "panicked" in ran.said or ran.code > 5:
            yield f"it crashes: {ran}"
        elif ran.code == trial.code:
            if not is_explained and world.run(trial.done).code != 0:
                yield f"it claims work that is not done: {ran}"
        elif ran.code not in trial.setbacks:
            yield f"it gives a wrong verdict: {ran}"
        elif not is_explained:
            yield f"it hides the cause: {ran}"
    if (kept := world.run(KEPT)).code != 0:
        yield f"something is lost: {kept}"
    again = world.run(f"bumpgate {trial.command}")
    if again.code not in (trial.code, trial.code_again):
        yield f"the next run fails: {again}"
    elif (done := world.run(trial.done)).code != 0:
        yield f"the next run leaves the work undone: {again}; {done}"


def past_limits(world: World) -> Iterator[str]:
    for make, command, expected in LIMITS:
        world.restore("start")
        world.must(TOOLS + make)
        ran = world.run(f"ulimit -v {MEMORY_CAP_KIB}; bumpgate {command}")
        if not 0 < ran.code <= 4 or "panicked" in ran.said or not re.search(expected, ran.said):
            yield f"{command}, after `{make}`: {ran}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--fault", action="append", choices=[*FAULTS, "limits"])
    parser.add_argument("--trial", action="append", choices=TRIALS)
    arguments = parser.parse_args()
    root = Path(tempfile.mkdtemp())
    mount("-t", "tmpfs", "none", root)
    world, tried, failed = World(root, arguments.binary.resolve()), Counter[str](), 0
    faults = arguments.fault or [*FAULTS, "limits"]
    for name in (arguments.trial or TRIALS) if faults != ["limits"] else []:
        trial = TRIALS[name]
        world.restore("start")
        world.must(trial.prepare)
        world.save(name)
        for fault in filter(FAULTS.__contains__, faults):
            for what, runs, cause in FAULTS[fault](world, name, trial):
                tried[fault] += 1
                for complaint in complaints(world, trial, runs, cause):
                    failed += 1
                    print(f"{name}, {what}: {complaint}", flush=True)
    if "limits" in faults:
        tried["limits"] = len(LIMITS)
        for complaint in past_limits(world):
            failed += 1
            print(complaint, flush=True)
    print(f"tried {dict(tried)}; {failed} complaints")
    subprocess.run(["umount", "--lazy", root], check=True)
    root.rmdir()
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
