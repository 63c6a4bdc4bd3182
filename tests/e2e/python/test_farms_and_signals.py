"""Python on a farm, and what is left when it is stopped."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import opgrid
from support.credentials import Credentials
from support.tools import processes_of, wait_until, write_chain, write_command

HANGS = 'if grep -q Tanh "$1"; then touch "$HERE/hanging"; sleep 120; fi'


@contextlib.contextmanager
def hanging_script(folder, arguments):
    """A user's script in a process group of its own, once the toolchain hangs."""
    write_chain(folder)
    code = f"import opgrid; opgrid.submit('chain.onnx', {arguments})"
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    # Tests that a shell starts in the background ignore SIGINT, and Python would inherit that.
    command = ["env", "--default-signal=INT", sys.executable, "-c", code]
    with subprocess.Popen(command, **options) as script:
        try:
            wait_until((folder / "hanging").exists)
            yield script
        finally:
            script.kill()


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["terminal", "python alone"])
def test_ctrl_c_leaves_nothing(tmp_path, home, send):
    write_command(tmp_path, HANGS)
    with hanging_script(tmp_path, "'tool.yaml'") as script:
        assert len(processes_of(home)) > 5
        send(script.pid, signal.SIGINT)
        assert script.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    wait_until(lambda: not processes_of(home), 10)
    assert not list(tmp_path.glob("tmp/opgrid-python-*"))
    assert opgrid.runs()[0]["state"] == "cancelled"


def test_a_killed_python_leaves_nothing_running(tmp_path, home):
    write_command(tmp_path, HANGS)
    with hanging_script(tmp_path, "'tool.yaml'") as script:
        script.kill()
    wait_until(lambda: not processes_of(home), 30)


def test_ctrl_c_cancels_the_run_on_a_farm(tmp_path, farm):
    credentials = Credentials(tmp_path)
    farm.start_coordinator(*credentials.coordinator_flags())
    tool = write_command(tmp_path, HANGS)
    farm.start_worker("-t", tool, "--drain", "0", *credentials.client_flags("worker"))
    token = credentials.tokens["submit"]
    Path("secret").write_text(token)
    arguments = f"server='{farm.address}', tls_ca='farm.crt', token=open('secret').read()"

    with hanging_script(tmp_path, f"'tool@1', {arguments}") as script:
        lines = processes_of(tmp_path / "home").values()
        assert any(f"--server={farm.address}" in line for line in lines)
        assert not any(token in line for line in lines)
        # As a rule, the coordinator still waits for its disk, and has not told the run's id yet.
        os.killpg(script.pid, signal.SIGINT)
        assert script.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    (run,) = opgrid.runs(server=farm.address, tls_ca="farm.crt", token=token)
    assert run["state"] == "cancelled"


def test_a_detached_run_is_waited_for_or_cancelled(tmp_path, farm, monkeypatch):
    credentials = Credentials(tmp_path)
    farm.start_coordinator(*credentials.coordinator_flags())
    # The argument wins over the environment.
    monkeypatch.setenv("OPGRID_TOKEN_FILE", str(tmp_path / "read.token"))
    there = {"server": farm.address, "tls_ca": credentials.ca}
    own = {**there, "token": credentials.tokens["submit"]}
    model = write_chain(tmp_path)

    with pytest.raises(opgrid.Error, match="role") as raised:
        opgrid.submit(model, "tool@1", **there)
    assert credentials.tokens["read"] not in str(raised.value)
    kept, dropped = (opgrid.submit(model, "tool@1", detach=True, **own) for _ in range(2))
    assert (kept.status, kept.works) == ("incomplete", False)
    opgrid.cancel(dropped, **own)
    assert opgrid.report(dropped, **there).json["state"] == "cancelled"

    farm.start_worker("-t", write_command(tmp_path, "true"), *credentials.client_flags("worker"))
    assert opgrid.report(kept, wait=True, **there).status == "clean"
    assert opgrid.submit(model, "tool@1", **own).status == "clean"
    assert opgrid.fix(model, "tool@1", output="same.onnx", **own).state == "not_needed"
