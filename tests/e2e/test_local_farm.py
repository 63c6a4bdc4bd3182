"""Submitting without --server: the private farm, its lifetime and the command line around it."""

import json
import os
import pty
import signal
import subprocess

import pytest

from support.program import PROGRAM
from support.tools import (
    ONLY_TANH,
    only,
    processes_of,
    results_by_op,
    verdicts_by_op,
    wait_until,
    write_chain,
    write_command,
    write_recipe,
)

# The Tanh case waits for the test's word.
GATED = f"""
    if {ONLY_TANH}; then
        touch "$HERE/waiting"
        until [ -e "$HERE/go" ]; do sleep 0.02; done
    fi
"""


def start_gated(opgrid, *options):
    tool = write_command(opgrid.folder, GATED)
    arguments = (write_chain(opgrid.folder), "-t", tool, "--jobs", "1", *options)
    process = opgrid.start("submit", *arguments, start_new_session=True)
    wait_until((opgrid.folder / "waiting").exists)
    return process


def accept_all(opgrid):
    return write_recipe(opgrid.folder, "easy", command=["true"])


def test_a_run_outlives_its_farm(opgrid):
    tool = write_command(opgrid.folder, f"! ({ONLY_TANH})")
    done = opgrid.submit(write_chain(opgrid.folder), "-t", tool, "--no-reduce", status=1)
    assert not processes_of(opgrid.home)

    run = done.report["run"]
    assert run in opgrid.run("runs", status=0).stdout
    assert opgrid.run("report", run, status=1).stdout == done.stdout
    assert json.loads(opgrid.run("report", "last", "--json", "-").stdout) == done.report
    assert "no run 'f00'" in opgrid.run("report", "f00", status=2).stderr


def test_ctrl_c_keeps_the_finished_results_and_leaves_no_process(opgrid):
    process = start_gated(opgrid, "--json", "cut.json")
    os.killpg(process.pid, signal.SIGINT)
    _, stderr = process.communicate(timeout=60)

    assert process.returncode == 3
    assert "cancelled" in stderr
    assert not processes_of(opgrid.home)
    verdicts = verdicts_by_op(json.loads((opgrid.folder / "cut.json").read_text()))
    assert (verdicts["Relu"], verdicts["Tanh"]) == ("pass", "error")

    (opgrid.folder / "go").touch()
    again = results_by_op(opgrid.submit("chain.onnx", "-t", "tool.yaml", status=0).report)
    assert (again["Relu"]["cached"], again["Tanh"]["cached"]) == (True, False)


def test_a_killed_client_takes_the_farm_with_it(opgrid):
    process = start_gated(opgrid)
    process.kill()
    process.communicate()

    wait_until(lambda: not processes_of(opgrid.home))
    assert "cancelled" in opgrid.run("runs", status=0).stdout


def test_two_submits_share_one_farm_and_the_last_one_ends_it(opgrid):
    first = start_gated(opgrid)
    assert "not finished" in opgrid.run("report", "last", status=3).stderr
    opgrid.submit("chain.onnx", "-t", accept_all(opgrid), status=0)
    commands = processes_of(opgrid.home).values()
    assert sum("redis-server" in line and "guard" not in line for line in commands) == 1

    (opgrid.folder / "go").touch()
    first.communicate(timeout=60)
    assert first.returncode == 0
    assert not processes_of(opgrid.home)


def test_submits_that_start_together_all_work(opgrid):
    model = write_chain(opgrid.folder)
    submits = []
    for index in range(6):
        folder = opgrid.folder / str(index)
        folder.mkdir()
        # One id, but two behaviours: neither may answer for the other.
        tool = write_command(folder, f"! ({ONLY_TANH})" if index % 2 else "true")
        submits.append(opgrid.start("submit", model, "-t", tool))
    for submit in submits:
        submit.communicate(timeout=120)
    assert [submit.returncode for submit in submits] == [0, 1] * 3
    assert not processes_of(opgrid.home)


@pytest.mark.parametrize("program", ["opgrid-worker", "opgrid-coordinator", "redis-server"])
def test_a_part_that_dies_is_replaced(opgrid, program):
    process = start_gated(opgrid, "--json", "out.json")
    for pid in processes_of(opgrid.home):
        if os.path.realpath(f"/proc/{pid}/exe").endswith(program):
            os.kill(pid, signal.SIGKILL)
            break
    else:
        pytest.fail(f"{program} is not running")
    (opgrid.folder / "go").touch()

    assert process.wait(120) == 0, process.communicate()
    process.communicate()
    report = json.loads((opgrid.folder / "out.json").read_text())
    assert verdicts_by_op(report) == only("Tanh", "pass")


def test_jobs_bounds_the_cases_in_flight(opgrid):
    script = """
        grep -q Conv "$1" && exit
        mkdir "$HERE/busy" || exit 1
        sleep 0.05
        rmdir "$HERE/busy"
    """
    tools = [write_command(opgrid.folder, script, name=name) for name in ("a", "b")]
    opgrid.submit(write_chain(opgrid.folder), "-t", tools[0], "-t", tools[1], "-j", "1", status=0)


def test_works_from_a_long_home_with_spaces_behind_a_proxy(opgrid):
    opgrid.environment["OPGRID_HOME"] = os.path.join("my home " + "x" * 150, "卷")
    opgrid.environment.update(grpc_proxy="http://127.0.0.1:9", LC_ALL="xx_XX.UTF-8")
    opgrid.submit(write_chain(opgrid.folder), "-t", accept_all(opgrid), status=0)


def test_progress_is_a_bar_on_a_terminal_and_plain_elsewhere(opgrid):
    tool = write_command(opgrid.folder, "sleep 0.2")
    arguments = ("submit", write_chain(opgrid.folder), "-t", tool, "-j", "1", "--no-cache")
    piped = opgrid.run(*arguments, status=0)
    assert piped.stderr.startswith("opgrid: ")
    assert not {"\r", "\x1b"} & set(piped.stdout + piped.stderr)

    screen, terminal = pty.openpty()
    opgrid.environment["TERM"] = "xterm"
    opgrid.start(*arguments, stdout=subprocess.DEVNULL, stderr=terminal).wait(60)
    assert b"\r[####" in os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)


def test_good_models_run_beside_a_bad_one(opgrid):
    (opgrid.folder / "empty.onnx").touch()
    tool = accept_all(opgrid)
    done = opgrid.submit("empty.onnx", write_chain(opgrid.folder), "-t", tool, status=3)

    (line,) = (line for line in (done.stdout + done.stderr).splitlines() if "empty.onnx" in line)
    assert "empty" in line.removeprefix("opgrid: empty.onnx")
    assert verdicts_by_op(done.report, "easy@1") == only("Tanh", "pass")
    assert opgrid.run("submit", "empty.onnx", "-t", tool, status=2).stderr == line + "\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("submit chain.onnx", "name a toolchain"),
        ("submit chain.onnx -t opencv@4.7.0", "did you mean opencv@4.6.0, opencv@4.10.0"),
        ("submit chain.onnx -t missing.yaml", "missing.yaml: No such file"),
        ("submit missing.onnx -t easy.yaml", "missing.onnx"),
        ("submit chain.onnx -t easy.yaml --detach", "--server"),
        ("submit chain.onnx -t easy.yaml --jobs 0", "--jobs"),
        ("submit chain.onnx -t easy.yaml --json chain.onnx", "would be overwritten"),
        ("submit chain.onnx -t easy.yaml --json easy.yaml", "would be overwritten"),
        ("submit chain.onnx -t easy.yaml --shape z=2,3", "'z'"),
        ("submit chain.onnx -t easy.yaml --server 127.0.0.1:9", "give the recipe to a worker"),
        ("runs --server localhost", "HOST:PORT"),
        ("coordinator --lease soon", "--lease"),
        ("coordinator --listen 0.0.0.0:7450", "--insecure"),
        ("worker --server 127.0.0.1:9", "--toolchain"),
        ("sumbit", "sumbit"),
        ("", "name a command"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(opgrid, arguments, cause):
    write_chain(opgrid.folder)
    accept_all(opgrid)
    done = opgrid.run(*arguments.split(), status=2)
    assert cause in done.stderr
    assert not done.stdout


def test_the_worker_links_neither_the_runtime_nor_redis():
    libraries = subprocess.check_output(["ldd", PROGRAM.parent / "opgrid-worker"], text=True)
    assert "libgrpc" in libraries
    assert "onnxruntime" not in libraries
    assert "hiredis" not in libraries
