"""Workers that give errors, or that disagree."""

import json
import shutil

import pytest

from support.disks import fill
from support.npu import save_model
from support.redis_client import Redis
from support.remote import await_line, detach, start_client, start_waiting
from support.tools import ONLY_TANH, verdicts_by_op, wait_until, write_chain, write_command

RULES = [{"match": "no licence", "verdict": "error"}]
LICENSED = """
    if test -e "$OPGRID_HOME/no-licence" ||
        { test -e "$OPGRID_HOME/licence-for-conv" && ! grep -q Conv "$1"; }; then
      echo "no licence"
      exit 1
    fi
    sleep 0.05
"""


def write_long_chain(folder, nodes=40):
    body = " ".join(f"v{at + 1} = LeakyRelu<alpha = 0.{at + 10}>(v{at})" for at in range(nodes))
    return save_model(folder, f"(float[8] v0) => (float[8] v{nodes}) {{ {body} }}")


def states(opgrid, farm):
    listed = json.loads(opgrid.run("workers", "--server", farm.address, "--json").stdout)
    return sorted(worker["toolchains"][0]["state"] for worker in listed["workers"])


@pytest.mark.parametrize("sickness", ["no-licence", "licence-for-conv"])
def test_a_sick_worker_withdraws_says_why_and_returns(opgrid, farm, sickness):
    farm.start_coordinator()
    tool = write_command(opgrid.folder, LICENSED, rules=RULES)
    for name in ("sick", "healthy"):
        farm.start_worker("-t", tool, "--jobs", "1", name=name)
    (farm.folder / "sick/home" / sickness).touch()

    opgrid.submit(
        write_long_chain(opgrid.folder), "-t", "tool@1", "--server", farm.address, status=0
    )
    assert "no licence; withdrawn until it works" in (farm.folder / "sick/log").read_text()
    (farm.folder / "sick/home" / sickness).unlink()
    wait_until(lambda: states(opgrid, farm) == ["ready", "ready"])


def test_a_worker_outlives_the_loss_of_its_folders(opgrid, farm):
    farm.start_coordinator()
    farm.start_worker("-t", write_command(opgrid.folder, "echo a log"))
    shutil.rmtree(farm.folder / "worker/home")
    (farm.folder / "coordinator/home/blobs/partial").rmdir()
    opgrid.submit(write_chain(opgrid.folder), "-t", "tool@1", "--server", farm.address, status=0)


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_run_waits_for_its_only_worker_to_recover(opgrid, farm, from_the_start):
    farm.start_coordinator()
    (home := farm.folder / "worker/home").mkdir(parents=True)
    if from_the_start:
        (home / "no-licence").touch()
    tool = write_command(opgrid.folder, LICENSED, rules=RULES)
    farm.start_worker("-t", tool, until="is ready|withdrawn")
    (home / "no-licence").touch()

    with start_waiting(opgrid, farm, detach(opgrid, farm)) as client:
        assert "no licence" in await_line(client, "no worker offers tool@1")
        (home / "no-licence").unlink()
        assert client.wait(60) == 0


def test_jobs_that_give_errors_everywhere_end_and_cost_no_other_result(opgrid, farm):
    farm.start_coordinator("--patience", "1s")
    script = '! grep -q LeakyRelu "$1" || echo no licence'
    farm.start_worker("-t", write_command(opgrid.folder, script, rules=RULES), "--jobs", "1")
    models = (write_long_chain(opgrid.folder, 30), write_chain(opgrid.folder, "z.onnx"))
    done = opgrid.submit(*models, "-t", "tool@1", "--server", farm.address, status=3)
    assert "31 errors on tool@1" in done.stderr
    assert verdicts_by_op(done.report)["Tanh"] == "pass"


def test_the_old_version_does_not_answer_for_a_sick_upgrade(opgrid, farm):
    farm.start_coordinator("--lease", "1s", "--patience", "3s")
    for name in ("old", "new"):
        (opgrid.folder / name).mkdir()
    farm.start_worker("-t", write_command(opgrid.folder / "old", "true"), name="old")
    # Its first job breaks it.
    script = f'grep -q Conv "$1" || touch "$OPGRID_HOME/no-licence"\n{LICENSED}'
    upgrade = write_command(opgrid.folder / "new", script, rules=RULES)
    for name in ("new", "new too"):
        farm.start_worker("-t", upgrade, name=name)
    wait_until(lambda: states(opgrid, farm) == ["ready"] * 3)
    model = write_chain(opgrid.folder)
    done = opgrid.submit(model, "-t", "tool@1", "--server", farm.address, status=3)
    assert "no licence" in done.stderr


def test_the_old_version_does_not_answer_for_an_upgrade_with_a_full_disk(opgrid, small_disk, farm):
    farm.start_coordinator("--lease", "1s", "--patience", "3s")
    for name in ("old", "new"):
        (opgrid.folder / name).mkdir()
    # It holds its first job, so that the run is still going when the disk is full.
    hold = """
        grep -q Conv "$1" || touch "$HERE/busy"
        while test -e "$HERE/busy"; do sleep 0.05; done
    """
    (farm.folder / "new").mkdir()
    (farm.folder / "new/home").symlink_to(small_disk)
    farm.start_worker("-t", write_command(opgrid.folder / "new", hold), "--jobs", 1, name="new")
    with start_waiting(opgrid, farm, detach(opgrid, farm)) as client:
        wait_until((opgrid.folder / "new/busy").exists)
        farm.start_worker("-t", write_command(opgrid.folder / "old", "true"), name="old")
        fill(small_disk)
        wait_until(lambda: states(opgrid, farm).count("ready") == 1)
        (opgrid.folder / "new/busy").unlink()
        assert client.wait(120) == 3
        assert "No space left on device" in client.stderr.read()


def test_a_retry_does_not_wait_for_a_worker_that_an_older_coordinator_removed(opgrid, farm):
    farm.start_coordinator()
    script = f"! {{ {ONLY_TANH}; }} || echo no licence"
    farm.start_worker("-t", write_command(opgrid.folder, script, rules=RULES))
    redis = Redis(farm.redis_port)
    (queues,) = wait_until(lambda: [each for each in redis("HVALS", "opgrid:serving") if each])
    redis("HSET", "opgrid:serving", "gone", queues)
    opgrid.submit(write_chain(opgrid.folder), "-t", "tool@1", "--server", farm.address, status=3)


def test_workers_that_disagree_are_named_and_the_choice_is_stable(opgrid, farm):
    farm.start_coordinator()
    tools = {}
    for name, script in (("a", "true"), ("b", f"! ({ONLY_TANH})")):
        (opgrid.folder / name).mkdir()
        tools[name] = write_command(opgrid.folder / name, script)
    workers = {name: farm.start_worker("-t", tools[name], name=name) for name in tools}
    arguments = (write_chain(opgrid.folder), "-t", "tool@1", "--server", farm.address)

    statuses = set()
    for name in "abab":
        workers[name].terminate()
        workers[name].wait()
        workers[name] = farm.start_worker("-t", tools[name], name=name)
        wait_until(lambda: states(opgrid, farm) == ["ready", "ready"])
        done = opgrid.submit(*arguments)
        statuses.add(done.returncode)
    assert len(statuses) == 1
    listed = opgrid.run("workers", "--server", farm.address, "--json", "list.json", status=0)
    assert "workers disagree about tool@1" in listed.stderr
    for worker in json.loads((opgrid.folder / "list.json").read_text())["workers"]:
        assert worker["id"] in done.stderr
        assert worker["toolchains"][0]["fingerprint"][:12] in done.report["notes"][0]


def test_a_wrong_pool_is_named(opgrid, farm):
    farm.start_coordinator("--patience", "3s")
    farm.start_worker("-t", write_command(opgrid.folder, "true"), "--pool", "lab")
    arguments = (write_chain(opgrid.folder), "-t", "tool@1", "--pool", "lap")
    with start_client(opgrid, farm, "submit", *arguments) as client:
        hint = "in the pool 'lap', only in the pool 'lab'"
        assert hint in await_line(client, "no worker offers tool@1")
        assert hint in await_line(client, "errors on tool@1")
