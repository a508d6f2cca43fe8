"""Fetches pinned jars, with all that they depend on, by way of Maven."""

from __future__ import annotations

import functools
import os
import re
import shutil
import ssl
import subprocess
from collections.abc import Sequence
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from tests.lab import tools
from tests.lab.errors import UnavailableError

_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_OLDEST_JDK = 11


def java(program: str = "java") -> str:
    """Return the path of a JDK's program: that on PATH, or else conda-forge's. Its `java` also runs a source file."""
    return str(_java_home() / "bin" / program)


def class_path(name: str, coordinates: Sequence[str], *, transitive: bool = True) -> str:
    """Return the class path of jars given as group:artifact:version, which are fetched on first use."""
    folder = tools.TOOLS / "jars" / name
    recipe = " ".join(coordinates) + ("" if transitive else " alone")
    tools.build_once(folder, recipe, lambda target: _fetch(coordinates, transitive, target))
    return os.pathsep.join(sorted(map(str, folder.glob("*.jar"))))


@functools.cache
def _java_home() -> Path:
    if compiler := shutil.which("javac"):
        result = subprocess.run([compiler, "-version"], capture_output=True, text=True, check=False)
        release, home = re.match(r"javac (\d+)", result.stdout), Path(compiler).resolve().parents[1]
        if release and int(release[1]) >= _OLDEST_JDK and (home / "release").exists():
            return home
    return tools.java_prefix() / "lib" / "jvm"


def _fetch(coordinates: Sequence[str], transitive: bool, folder: Path) -> None:
    maven = shutil.which("mvn") or str(tools.java_prefix() / "bin" / "mvn")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    alone = "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
    needs = "".join(f"<dependency>{_identity(each)}{'' if transitive else alone}</dependency>" for each in coordinates)
    project = f"<modelVersion>4.0.0</modelVersion>{_identity('lab:jars:1')}<dependencies>{needs}</dependencies>"
    (folder / "pom.xml").write_text(f"<project>{project}</project>")
    command = [maven, "--batch-mode", "--quiet", _COPY, "-DoutputDirectory=.", "-DincludeScope=runtime"]
    env = {**os.environ, "JAVA_HOME": str(_java_home())}
    if _java_home().is_relative_to(tools.TOOLS):
        env["MAVEN_OPTS"] = f"{_trust_options(folder)} {env.get('MAVEN_OPTS', '')}"
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if result.returncode:
        raise UnavailableError(f"cannot fetch {' '.join(coordinates)}:\n{result.stdout[-2000:]}")


def _trust_options(folder: Path) -> str:
    """Has conda-forge's JDK trust this machine's authorities, such as a proxy's. Maven must run in `folder`."""
    if not (bundle := ssl.get_default_verify_paths().cafile):
        return ""
    authorities = x509.load_pem_x509_certificates(Path(bundle).read_bytes())
    entries = [pkcs12.PKCS12Certificate(each, str(index).encode()) for index, each in enumerate(authorities)]
    # The JDK's usual password. The store holds nothing secret.
    store = pkcs12.serialize_java_truststore(entries, serialization.BestAvailableEncryption(b"changeit"))
    (folder / "trusted.p12").write_bytes(store)
    return "-Djavax.net.ssl.trustStore=trusted.p12 -Djavax.net.ssl.trustStorePassword=changeit"


def _identity(coordinate: str) -> str:
    group, artifact, version = coordinate.split(":")
    return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
