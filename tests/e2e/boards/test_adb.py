"""The real adb client and server, and a stand-in for the device's daemon."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import adbd
from support.boards import busybox_path, require_namespaces, write_board_recipe
from support.dependencies import missing
from support.program import PROGRAM
from support.tools import results_by_op

# An adb server looks for emulators on this machine's ports and for devices on its USB, so it gets
# a network of its own and no USB. Everything in there ends with the first process.
ISOLATED = """
ip link set lo up
if [ -d /dev/bus/usb ]; then mount -t tmpfs tmpfs /dev/bus/usb; fi
"$0" "$1" 7000 unplug | { read -r listening; shift; "$@"; echo $? > status; kill 1; } &
trap exit TERM
wait
"""


@pytest.fixture
def submit(opgrid, model):
    if not shutil.which("adb"):
        missing("adb")
    require_namespaces()
    folder = opgrid.folder

    def run(recipe, serial, **settings):
        variables = {"PATH": busybox_path(folder), "SHARED": str(folder), "NAME": 'it\'s "odd"'}
        board = {"name": "phone", "adb": serial, "folder": f"{folder}/device", **settings}
        listing = {"boards": [{**board, "environment": variables, "link_timeout": "15s"}]}
        (folder / "boards.yaml").write_text(json.dumps(listing))
        command = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command += ["sh", "-c", ISOLATED, sys.executable, adbd.__file__]
        command += [PROGRAM, "submit", model, "-t", recipe, "--boards", "boards.yaml"]
        command += ["--no-reduce", "--jobs", "1", "--json", "report.json"]
        private = {"HOME": str(folder), "TMPDIR": str(folder), "ANDROID_SDK_HOME": str(folder)}
        cache = {"OPGRID_CACHE": cache_folder()}
        done = subprocess.run(
            command,
            cwd=folder,
            env={**opgrid.environment, **private, **cache},
            capture_output=True,
            text=True,
            timeout=600,
        )
        done.returncode = int((folder / "status").read_text())
        done.results = results_by_op(json.loads((folder / "report.json").read_text()))
        return done

    return run


def cache_folder():
    """Where toolchains are installed, which another $HOME must not change."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opgrid"
    return os.environ.get("OPGRID_CACHE") or str(usual)


def test_verdicts_arrive_without_exit_statuses_and_after_a_dropped_connection(opgrid, submit):
    twist = """
        if only Relu && once unplugged; then touch "$SHARED/unplug"; hang; fi
        if grep -q Tanh model.onnx; then echo "error: no Tanh here"; exit 3; fi
    """
    done = submit(write_board_recipe(opgrid.folder, twist), "127.0.0.1:7000")
    assert done.returncode == 1, done.stderr
    assert {op: (r["verdict"], r["board"]) for op, r in done.results.items()} == {
        "Relu": ("pass", "phone"),
        "Tanh": ("unsupported", "phone"),
    }
    assert done.results["Tanh"]["message"] == "error: no Tanh here"
    assert (opgrid.folder / "runs").read_text().count('it\'s "odd" Relu\n') == 2


def test_a_failing_health_check_is_seen_without_an_exit_status(opgrid, submit):
    recipe = write_board_recipe(opgrid.folder)
    done = submit(recipe, "127.0.0.1:7000", health="echo too hot; exit 1")
    assert done.returncode == 3
    assert "phone: its health check failed: too hot" in done.stderr


def test_a_device_that_is_not_there_is_an_error(opgrid, submit):
    done = submit(write_board_recipe(opgrid.folder), "0123456789ABCDEF")
    assert done.returncode == 3
    assert "'0123456789ABCDEF' not found" in done.stderr
    assert {result["verdict"] for result in done.results.values()} == {"error"}
