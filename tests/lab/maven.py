"""Fetches pinned jars, with all that they depend on, by way of Maven."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.lab import tools
from tests.lab.errors import UnavailableError

_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


def java() -> str:
    """Return the path of a JDK's `java`, which also runs a single source file."""
    if not shutil.which("javac") or not (found := shutil.which("java")):
        raise UnavailableError("needs a JDK on PATH")
    return found


def class_path(name: str, coordinates: Sequence[str], *, transitive: bool = True) -> str:
    """Return the class path of jars given as group:artifact:version, which are fetched on first use."""
    folder = tools.TOOLS / "jars" / name
    recipe = " ".join(coordinates) + ("" if transitive else " alone")
    tools.build_once(folder, recipe, lambda target: _fetch(coordinates, transitive, target))
    return os.pathsep.join(sorted(map(str, folder.glob("*.jar"))))


def _fetch(coordinates: Sequence[str], transitive: bool, folder: Path) -> None:
    if not (maven := shutil.which("mvn")):
        raise UnavailableError("needs Maven on PATH")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    alone = "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
    needs = "".join(f"<dependency>{_identity(each)}{'' if transitive else alone}</dependency>" for each in coordinates)
    project = f"<modelVersion>4.0.0</modelVersion>{_identity('lab:jars:1')}<dependencies>{needs}</dependencies>"
    (folder / "pom.xml").write_text(f"<project>{project}</project>")
    command = [maven, "--batch-mode", "--quiet", _COPY, "-DoutputDirectory=.", "-DincludeScope=runtime"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode:
        raise UnavailableError(f"cannot fetch {' '.join(coordinates)}:\n{result.stdout[-2000:]}")


def _identity(coordinate: str) -> str:
    group, artifact, version = coordinate.split(":")
    return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
