"""`make manifests`: writes the Helm chart, the OLM bundle and Argo CD's health checks. --check only compares."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from . import argocd, bundle, chart, inputs

_FOLDERS = {"argocd": argocd.files, "bundle": bundle.files, "chart": chart.files}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--folder", type=Path, default=inputs.REPO / "deploy")
    options = parser.parse_args()
    wanted = {options.folder / top / name: text for top, files in _FOLDERS.items() for name, text in files().items()}
    found = {
        path: path.read_text("utf-8")
        for top in _FOLDERS
        for path in (options.folder / top).rglob("*")
        if path.is_file()
    }
    stale = sorted(path for path in wanted.keys() | found.keys() if wanted.get(path) != found.get(path))
    if options.check and stale:
        print("These are stale; run `make manifests`:", *stale, sep="\n  ", file=sys.stderr)
        return 1
    for path in stale:
        if path in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted[path], encoding="utf-8")
        else:
            path.unlink()
    return 0


if __name__ == "__main__":
    sys.exit(main())
