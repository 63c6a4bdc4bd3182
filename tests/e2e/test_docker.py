"""Toolchains and workers in real containers, on a base image made here with debootstrap."""

import json
import os
import re
import secrets
import shutil

import pytest

from support.docker import docker
from support.program import Opgrid
from support.tools import (
    ONLY_TANH,
    only,
    results_by_op,
    verdicts_by_op,
    wait_until,
    write_chain,
    write_command,
)

RUNTIME = "onnxruntime@1.26.0"
# The first try of the Tanh case hangs. The worker's scratch folder outlives a container.
HANGS_ONCE = f"if {ONLY_TANH} && mkdir ../hung; then sleep 600; fi"


def containers(opgrid):
    """The ids of the containers that this test's workers have made."""
    listed = docker("ps", "--all", "--format", '{{.ID}} {{.Label "opgrid.scratch"}}')
    return [line.split()[0] for line in listed.splitlines() if str(opgrid.folder) in line]


@pytest.fixture(scope="module")
def runtime_image(base, tmp_path_factory):
    tag = f"opgrid-test/runtime:{secrets.token_hex(4)}"
    builder = Opgrid(tmp_path_factory.mktemp("build"))
    built = builder.run("toolchains", "image", RUNTIME, "--base", base, "--tag", tag, status=0)
    assert built.stdout == tag + "\n"
    yield tag
    docker("rmi", "--force", tag)


def test_an_adapter_runs_in_the_image_built_from_its_recipe(opgrid, runtime_image):
    model = write_chain(opgrid.folder)
    opgrid.submit(model, "-t", RUNTIME, status=0)
    done = opgrid.submit(model, "-t", RUNTIME, "--image", f"{RUNTIME}={runtime_image}", status=0)

    for result in results_by_op(done.report, RUNTIME).values():
        assert (result["verdict"], result["evidence"]) == ("pass", "executed")
        assert not result["cached"], "the image is another toolchain than the local install"
    assert not containers(opgrid)


def test_a_worker_inside_the_image_completes_a_run(opgrid, farm, runtime_image):
    farm.start_coordinator()
    options = ("--detach", "--init", "--network=host", runtime_image)
    worker = docker("run", *options, "--server", farm.address, "-t", RUNTIME)
    try:
        model = write_chain(opgrid.folder)
        done = opgrid.submit(model, "-t", RUNTIME, "--server", farm.address, status=0)
    finally:
        docker("rm", "--force", worker)
    assert set(verdicts_by_op(done.report, RUNTIME).values()) == {"pass"}


def test_a_container_is_confined(opgrid, base):
    script = """
        set -e
        test -e /.dockerenv
        test "$(ls /sys/class/net)" = lo
        grep -Eq '^CapEff:\\s+0+$' /proc/self/status
        if touch "$HERE/written"; then exit 1; fi
    """
    tool = write_command(opgrid.folder, script)
    opgrid.submit(write_chain(opgrid.folder, ops=["Relu"]), "-t", tool, "--image", base, status=0)


@pytest.mark.parametrize(
    ("behaviour", "verdict", "message"),
    [
        ("exit 125", "unsupported", "status 125"),
        ("kill -SEGV $$", "crash", "SIGSEGV"),
        ("sleep 600", "timeout", "no answer"),
        ("exec tail /dev/zero", "crash", "more memory than 64 MiB"),
    ],
)
def test_verdicts_come_through_docker(opgrid, base, behaviour, verdict, message):
    script = f"if {ONLY_TANH}; then {behaviour}; fi"
    tool = write_command(opgrid.folder, script, timeout="6s", memory="64MiB")
    model = write_chain(opgrid.folder, ops=("Relu", "Tanh"))
    done = opgrid.submit(model, "-t", tool, "--image", base, "--no-reduce", status=1)

    assert verdicts_by_op(done.report) == {"Relu": "pass", "Tanh": verdict}
    assert message in results_by_op(done.report)["Tanh"]["message"]
    assert not containers(opgrid)


def start_hung(opgrid, farm, base):
    farm.start_coordinator("--lease", "2s")
    options = ("-t", write_command(opgrid.folder, HANGS_ONCE), "--image", base, "--jobs", "1")
    worker = farm.start_worker(*options)
    arguments = (write_chain(opgrid.folder), "-t", "tool@1", "--server", farm.address)
    submit = opgrid.start("submit", *arguments, "--json", "-")
    wait_until(lambda: list(farm.folder.glob("worker/home/scratch/*/hung")))
    return worker, options, submit


def assert_all_pass(submit):
    report = json.loads(submit.communicate(timeout=120)[0])
    assert verdicts_by_op(report) == only("Tanh", "pass")


def test_a_killed_container_costs_no_verdict(opgrid, farm, base):
    _, _, submit = start_hung(opgrid, farm, base)
    limits = "--format={{.Config.User}} {{.HostConfig.PidsLimit}}"
    assert docker("inspect", limits, *containers(opgrid)) == f"{os.getuid()}:{os.getgid()} 2048"
    docker("kill", *containers(opgrid))
    assert_all_pass(submit)


def test_the_next_worker_removes_what_a_killed_one_left(opgrid, farm, base):
    worker, options, submit = start_hung(opgrid, farm, base)
    worker.kill()
    worker.wait()
    (left,) = containers(opgrid)

    farm.start_worker(*options)
    assert left not in containers(opgrid)
    # The new worker's scratch folder is new, so the case hangs once more.
    wait_until(lambda: list(farm.folder.glob("worker/home/scratch/*/hung")))
    docker("kill", *containers(opgrid))
    assert_all_pass(submit)


def test_a_missing_image_says_how_to_build_one(opgrid, base):
    tool = write_command(opgrid.folder, "true")
    done = opgrid.submit(write_chain(opgrid.folder), "-t", tool, "--docker", status=3)
    assert "opgrid/tool:1" in done.stderr
    assert "opgrid toolchains image" in done.stderr


def test_a_rootless_engine_gets_its_own_user_and_a_recipe_may_ask_for_gpus(opgrid, base):
    """The engine is real, behind a client that calls it rootless and keeps the GPUs out."""
    (opgrid.folder / "docker").write_text(f"""#!/bin/bash
        [[ $1 != info ]] || exec echo "[name=seccomp name=rootless]"
        echo "$@" >> {opgrid.folder}/calls
        for word; do shift; [[ $word == --gpus=* ]] || set -- "$@" "$word"; done
        exec {shutil.which("docker")} "$@"
    """)
    (opgrid.folder / "docker").chmod(0o755)
    opgrid.environment["PATH"] = f"{opgrid.folder}:{os.environ['PATH']}"
    tool = write_command(opgrid.folder, "touch output", gpu=True)
    # Another group shows that the ids are not simply this test's own.
    arguments = (write_chain(opgrid.folder, ops=["Relu"]), "-t", tool, "--image", base)
    with opgrid.start("submit", *arguments, group=1 if os.getuid() == 0 else None) as client:
        client.communicate(timeout=120)
    assert client.returncode == 0
    assert re.search("--user=0:0 .* --gpus=all", (opgrid.folder / "calls").read_text())


def test_an_image_that_is_replaced_during_a_job_leaves_no_result(opgrid, base):
    tag = f"opgrid-test/moving:{secrets.token_hex(4)}"
    docker("tag", base, tag)
    newer = docker("commit", "--change=ENV REFUSE=1", container := docker("create", base, "true"))
    script = f"""
        {ONLY_TANH} || exit 0
        touch ../waiting
        until test -e ../go; do sleep 0.05; done
        test -z "$REFUSE"
    """
    arguments = (write_chain(opgrid.folder), "-t", write_command(opgrid.folder, script))
    try:
        with opgrid.start("submit", *arguments, "--image", tag, "--no-reduce") as client:
            (waiting,) = wait_until(lambda: list(opgrid.home.glob("scratch/*/waiting")))
            docker("tag", newer, tag)
            waiting.with_name("go").touch()
            assert "changed during the run" in client.communicate(timeout=120)[1]
        assert client.returncode == 1
    finally:
        docker("rm", container)
        docker("rmi", "--force", tag)
