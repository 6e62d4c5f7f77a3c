"""Builds one wheel through a PEP 517 backend. Runs in the sandbox, on Python 3.8 or newer.

The request is one JSON argument. The answer is `answer.json` in its output directory: either the
requirements that the backend still lacks, or the wheel and what that wheel requires.
"""

from __future__ import annotations

import email
import functools
import importlib
import json
import os
import sys
import zipfile
from pathlib import Path
from typing import Any


def load_backend(name: str, paths: list[str]) -> Any:
    sys.path[:0] = map(os.path.abspath, paths)
    module, _, attributes = name.partition(":")
    path = filter(None, attributes.split("."))
    return functools.reduce(getattr, path, importlib.import_module(module))


def requirements_of(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        name = next(n for n in archive.namelist() if n.endswith(".dist-info/METADATA"))
        return email.message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])


def build(request: dict[str, Any]) -> dict[str, Any]:
    backend = load_backend(request["backend"], request["backend_path"])
    editable = request["editable"] and hasattr(backend, "build_editable")
    kind = "editable" if editable else "wheel"
    wanted: list[str] = getattr(backend, f"get_requires_for_build_{kind}", list)()
    missing = [line for line in wanted if line not in request["provided"]]
    if missing:
        return {"missing": missing}
    wheel = getattr(backend, f"build_{kind}")(request["output"])
    return {"wheel": wheel, "requires": requirements_of(Path(request["output"], wheel))}


def main() -> None:
    request = json.loads(sys.argv.pop())
    Path(request["output"], "answer.json").write_text(json.dumps(build(request)))


if __name__ == "__main__":
    main()
