import os
import subprocess
from pathlib import Path

import pytest

from support.dependencies import missing
from support.docker import ensure_base
from support.farm import Farm
from support.program import PROGRAM, TEST_MODELS, Opgrid


def public_folder(name, proof):
    folder = TEST_MODELS / name
    if not (folder / proof).exists():
        missing(f"$OPGRID_TEST_MODELS/{name}/{proof} (looked for in {TEST_MODELS})")
    return folder


@pytest.fixture(scope="session")
def public_models():
    """The folder of public models. Its SOURCES.tsv lists them."""
    return public_folder("models", "SOURCES.tsv")


@pytest.fixture(scope="session")
def npu_inputs():
    """The folder with a trained detector, photos and other real inputs."""
    return public_folder("npu", "yolov5n.onnx")


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """The image that every container of the tests is built on."""
    return ensure_base(tmp_path_factory.mktemp("root"))


@pytest.fixture
def opgrid(tmp_path):
    """The built program, with state of its own."""
    return Opgrid(tmp_path)


@pytest.fixture
def farm(tmp_path):
    """With Redis running, and nothing else yet."""
    (tmp_path / "farm").mkdir()
    farm = Farm(tmp_path / "farm")
    farm.redis = farm.start_redis()
    yield farm
    farm.stop()


@pytest.fixture
def small_disk(tmp_path):
    """4 MiB of tmpfs in a mount namespace of its own, reached through the process that holds it."""
    (tmp_path / "disk").mkdir()
    script = "mount -t tmpfs -o size=4m tmpfs disk && cd disk && echo mounted && exec cat"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as holder:
        if not holder.stdout.readline():
            missing("a user namespace that may mount tmpfs")
        yield Path(f"/proc/{holder.pid}/cwd")


@pytest.fixture
def as_ordinary_user():
    """Runs opgrid without root's right to pass over the permissions of files."""
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []

    def run(opgrid, *arguments):
        command = [*drop, PROGRAM, *arguments]
        return subprocess.run(
            command, cwd=opgrid.folder, env=opgrid.environment, capture_output=True, text=True
        )

    return run
