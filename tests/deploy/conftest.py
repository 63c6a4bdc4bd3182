"""One package, and images made from it, for all the tests of this folder."""

import os
import secrets
import shutil
from pathlib import Path

import pytest

from support.deployment import run
from support.docker import docker
from support.program import ROOT
from support.tools import ONLY_TANH, write_recipe


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive") / "new folder"
    environment = {**os.environ, "OPGRID_COMPRESSION": "1"}
    yield Path(run(ROOT / "deploy/package", folder, env=environment).stdout.strip())
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def wheel(archive):
    (wheel,) = archive.parent.glob("opgrid-*.whl")
    return wheel


@pytest.fixture(scope="session")
def package(archive, tmp_path_factory):
    """Unpacked."""
    folder = tmp_path_factory.mktemp("package") / "my tools"
    folder.mkdir()
    run("tar", "--extract", "--file", archive, "--directory", folder)
    (unpacked,) = folder.iterdir()
    yield unpacked
    shutil.rmtree(folder)


@pytest.fixture(scope="package")
def farm_image(package, base):
    tag = f"opgrid-test/farm:{secrets.token_hex(4)}"
    run(ROOT / "deploy/make-secrets", package / "share/opgrid/deploy/kubernetes/example/secrets")
    run(package / "share/opgrid/deploy/farm-image", "--base", base, "--tag", tag)
    yield tag
    docker("rmi", "--force", tag)


class Toolchain:
    """It refuses Tanh. Its version is new, so that its image replaces nobody's."""

    def __init__(self, folder):
        version = secrets.token_hex(4)
        self.id = f"Picky@{version}"
        command = ["sh", "-c", f"if {ONLY_TANH}; then exit 1; fi", "-", "{model}"]
        self.recipe = write_recipe(folder, "Picky", version=version, command=command)
        self.image = f"opgrid/picky:{version}"


@pytest.fixture(scope="package")
def toolchain(package, base, tmp_path_factory):
    toolchain = Toolchain(tmp_path_factory.mktemp("toolchain"))
    # The umask of the Compose test, whose own build then comes from Docker's cache.
    build = ("toolchains", "image", toolchain.recipe, "--base", base)
    run(package / "bin/opgrid", *build, umask=0o077)
    yield toolchain
    docker("rmi", "--force", toolchain.image)
