#!/usr/bin/env python3
"""Compares the findings of `bumpgate scan` and osv-scanner on the head of each recorded update.

Exits 1 on a difference of any kind that docs/scan.md does not explain.
"""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from scanners import Bumpgate, Found, OsvScanner, found_by_bumpgate, missing_from, parser

UNEXPLAINED = "UNEXPLAINED"


def why_only_ours(head: Path, found: Found) -> str:
    if found.name == "stdlib":
        return "Go's standard library, which osv-scanner leaves out"
    scoped_peer = rf"^  /{re.escape(found.name)}@{re.escape(found.version)}\(.*@[^/]+/"
    if re.search(scoped_peer, (head / found.file).read_text(), re.MULTILINE):
        return "a pnpm 6 key with a scoped peer, which osv-scanner misreads"
    return UNEXPLAINED


def main() -> int:
    arguments = parser(__doc__).parse_args()
    heads = sorted(arguments.data.glob("updates/*/head"))
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        advisories = arguments.data / "advisories"
        bumpgate = Bumpgate(arguments.bumpgate, Path(folder, "ours")).load(advisories)
        scanner = OsvScanner(arguments.osv_scanner, Path(folder, "theirs")).load(advisories)
        for head in heads:
            ours, theirs = found_by_bumpgate(bumpgate.report(head)), scanner.found(head)
            differences = [(why_only_ours(head, it), it) for it in missing_from(theirs, ours)]
            differences += [(UNEXPLAINED, it) for it in missing_from(ours, theirs)]
            print(f"{head.parent.name}: bumpgate {len(ours)}, osv-scanner {len(theirs)}")
            for kind, found in differences:
                totals[kind] += 1
                if kind == UNEXPLAINED:
                    print(f"  {'only' if found in ours else 'not'} by bumpgate: {found}")
            totals["found by both"] += len(theirs) - len(missing_from(ours, theirs))
    print(f"\n{len(heads)} updates")
    for kind, count in totals.most_common():
        print(f"{count:6} {kind}")
    return 1 if totals[UNEXPLAINED] or not totals["found by both"] else 0


if __name__ == "__main__":
    sys.exit(main())
