"""./opgrid and scripts/setup.sh on a machine without conda."""

import hashlib
import os
import re
import shutil
import subprocess

import pytest

from support.dependencies import missing
from support.program import BUILD, ROOT

TOOLS = "bash cat chmod curl cut dirname flock ln mkdir mv readlink rm sed sha256sum tail touch"
# Stands in for the download. It creates the prefix, which follows "create --yes --prefix".
INSTALLER = b'#!/bin/sh\nmkdir "$4" && test ! -e "$HOME/solver-fails"\n'


@pytest.fixture
def set_up(tmp_path):
    """Creates an environment, with a local file as the release to download."""
    (tmp_path / "bin").mkdir()
    for tool in TOOLS.split():
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool) or missing(tool))
    (tmp_path / "release").write_bytes(INSTALLER)
    environment = {
        "PATH": str(tmp_path / "bin"),
        "HOME": str(tmp_path / "my home"),
        "OPGRID_MICROMAMBA_URL": (tmp_path / "release").as_uri(),
    }

    def run(pinned=None):
        script = f"""
            root=$1; source "$2/scripts/setup.sh"
            {f"micromamba_sha256={pinned}" if pinned else ""}
            ensure_environment env "$2/environment.yml"
        """
        command = ["bash", "-c", script, "bash", tmp_path, ROOT]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_a_download_with_another_checksum_is_neither_run_nor_kept(set_up, tmp_path):
    done = set_up()
    assert done.returncode == 3
    assert "SHA-256" in done.stderr
    assert not list(tmp_path.glob("my home/**/micromamba*"))
    assert not (tmp_path / ".build" / "env").exists()


def test_a_verified_download_is_used_and_a_failed_install_is_started_again(set_up, tmp_path):
    pinned = hashlib.sha256(INSTALLER).hexdigest()
    (tmp_path / "my home").mkdir()
    (tmp_path / "my home" / "solver-fails").touch()
    failed = set_up(pinned)
    assert failed.returncode == 3
    assert os.path.exists(re.search("the whole log is (.*)", failed.stderr)[1])

    (tmp_path / "my home" / "solver-fails").unlink()
    (tmp_path / "release").unlink()
    done = set_up(pinned)
    assert (done.returncode, done.stdout) == (0, "")
    assert (tmp_path / ".build" / "env" / ".complete").exists()


def test_once_built_the_script_only_runs_the_program(tmp_path):
    subprocess.run([ROOT / "opgrid", "--version"], check=True)
    (tmp_path / "link").symlink_to(ROOT / "opgrid")
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run(
        ["./link", "--version"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("opgrid ")


def test_gcc_links_from_an_environment_under_a_path_with_spaces(tmp_path):
    (original,) = (BUILD / "env").resolve().glob("lib/gcc/*/*/specs")
    prefix = tmp_path / "my home"
    specs = prefix / "lib" / "gcc" / "machine" / "version" / "specs"
    specs.parent.mkdir(parents=True)
    own = str((BUILD / "env").resolve())
    # As conda leaves it, whether or not this machine's own path has spaces.
    specs.write_text(original.read_text().replace("\\ ", " ").replace(own, str(prefix)))
    compiler = BUILD / "env" / "bin" / "x86_64-conda-linux-gnu-gcc"
    link = [compiler, f"-specs={specs}", "-xc", "-", "-o", tmp_path / "program"]
    assert subprocess.run(link, input=b"int main() {}", capture_output=True).returncode != 0

    script = 'root=$1; source "$1/scripts/setup.sh"; escape_gcc_specs "$2"'
    subprocess.run(["bash", "-c", script, "bash", ROOT, prefix], check=True)
    subprocess.run(link, input=b"int main() {}", check=True)
