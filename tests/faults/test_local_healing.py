"""The local farm after a full disk, a power cut, a lost blob or a lost keeper."""

import hashlib
import os
import re
import shutil
import signal
import time

import pytest

from support.cases import floats
from support.disks import fill
from support.npu import save_model
from support.tools import (
    only,
    processes_of,
    verdicts_by_op,
    wait_until,
    write_chain,
    write_command,
)

REFUSES_TANH = 'if grep -q Tanh "$1"; then echo "no Tanh in this version"; exit 1; fi'
GATED = """
    if ! grep -q Conv "$1"; then touch "$HERE/waiting"; fi
    until grep -q Conv "$1" || test -e "$HERE/go"; do sleep 0.02; done
"""


def submit(opgrid, *flags, status, script=REFUSES_TANH):
    tool = write_command(opgrid.folder, script)
    return opgrid.submit(write_chain(opgrid.folder), "-t", tool, *flags, status=status)


def start_gated(opgrid):
    arguments = (write_chain(opgrid.folder), "-t", write_command(opgrid.folder, GATED), "-j", 1)
    client = opgrid.start("submit", *arguments)
    wait_until((opgrid.folder / "waiting").exists)
    return client


def finish(opgrid, client, status=0):
    (opgrid.folder / "go").touch()
    stderr = client.communicate(timeout=60)[1]
    assert client.returncode == status, stderr
    return stderr


def blobs_with(opgrid, text):
    return [blob for blob in opgrid.home.glob("blobs/??/*") if text.encode() in blob.read_bytes()]


def save_heavy(opgrid, seed):
    """It stores about 600 kB."""
    graph = "(float[200, 250] x) => (float[200, 250] y) { y = Add(x, w) }"
    return save_model(opgrid.folder, graph, w=floats(200, 250, seed=seed))


@pytest.fixture
def on_small_disk(opgrid, small_disk):
    opgrid.home = small_disk / "home"
    opgrid.environment["OPGRID_HOME"] = str(opgrid.home)


def test_gc_works_on_a_full_disk_and_submit_names_it(opgrid, small_disk, on_small_disk):
    tool = write_command(opgrid.folder, "true")
    opgrid.submit(save_heavy(opgrid, 0), "-t", tool, status=0)
    fill(small_disk)
    assert "no space is left" in submit(opgrid, status=3).stderr
    opgrid.run("gc", "--max-size", "1KiB", status=0)
    submit(opgrid, status=1)


def test_a_submit_makes_room_by_removing_fresh_garbage(opgrid, small_disk, on_small_disk):
    submit(opgrid, status=1)
    (opgrid.home / "blobs/aa").mkdir(exist_ok=True)
    fill(small_disk)
    (small_disk / "ballast").rename(opgrid.home / "blobs/aa" / ("a" * 64))
    submit(opgrid, "--baseline", "last", status=0)


def test_the_oldest_runs_go_when_the_size_is_past_its_limit(opgrid):
    opgrid.environment["OPGRID_MAX_SIZE"] = "2MiB"
    tool = write_command(opgrid.folder, "true")
    runs = [opgrid.submit(save_heavy(opgrid, seed), "-t", tool).report["run"] for seed in range(7)]
    opgrid.run("gc", status=0)
    kept = re.findall(r"^[0-9a-f]{12}", opgrid.run("runs").stdout, re.MULTILINE)
    assert 2 <= len(kept) < 6
    assert kept[::-1] == runs[-len(kept) :]
    assert sum(blob.stat().st_size for blob in opgrid.home.glob("blobs/??/*")) <= 2 << 20
    assert "with a unit" in opgrid.run("gc", "--max-size", "20", status=2).stderr


def test_only_a_new_farm_gets_a_size_limit(opgrid):
    opgrid.run("runs", status=0)
    assert (opgrid.home / "farm/max-size").read_text() == "20GiB\n"
    (opgrid.home / "farm/max-size").unlink()
    opgrid.run("runs", status=0)
    assert not (opgrid.home / "farm/max-size").exists()


@pytest.mark.parametrize("tail", [bytes(4096), b"*3\r\n$3\r\nSE" + bytes(100) + b"*1\r\n"], ids=len)
def test_it_starts_after_a_power_cut(opgrid, tail):
    run = submit(opgrid, status=1).report["run"]
    with open(max(opgrid.home.glob("farm/appendonlydir/*.incr.aof")), "ab") as file:
        file.write(tail)
    listed = opgrid.run("runs", status=0)
    assert run in listed.stdout
    assert "power cut" in listed.stderr
    assert (opgrid.home / "farm/damaged.aof").read_bytes().endswith(tail)
    assert "power cut" not in submit(opgrid, "--baseline", "last", status=0).stderr


def test_other_damage_is_not_cut_away(opgrid):
    submit(opgrid, status=1)
    (log,) = opgrid.home.glob("farm/appendonlydir/*.incr.aof")
    damaged = log.read_bytes().replace(b"\r\n*", b"\r\n?", 1)
    log.write_bytes(damaged)
    assert "state is damaged" in opgrid.run("runs", status=3).stderr
    assert log.read_bytes() == damaged


def test_a_short_command_lets_a_long_log_become_a_snapshot(opgrid):
    submit(opgrid, status=1)
    with open(max(opgrid.home.glob("farm/appendonlydir/*.incr.aof")), "ab") as log:
        for number in range(200_000):
            log.write(b"*3\r\n$3\r\nSET\r\n$6\r\n%06d\r\n$1\r\nx\r\n" % number)
    opgrid.run("runs", status=0)
    (log,) = opgrid.home.glob("farm/appendonlydir/*.incr.aof")
    assert log.stat().st_size < 1 << 20


def test_a_state_past_repair_gets_advice_that_works(opgrid):
    submit(opgrid, status=1)
    (base,) = opgrid.home.glob("farm/appendonlydir/*.base.rdb")
    base.write_bytes(b"REDIS0012" + b"\xee" * 50)
    message = opgrid.run("runs", status=3).stderr
    assert "redis-check" not in message
    shutil.move(re.search(r"Restore (\S+)", message)[1], opgrid.folder / "damaged")
    submit(opgrid, status=1)


def test_its_log_of_changes_stays_short(opgrid):
    nodes = " ".join(f"v{at + 1} = LeakyRelu<alpha = 0.{at + 1000}>(v{at})" for at in range(600))
    model = save_model(opgrid.folder, f"(float[8] v0) => (float[8] v600) {{ {nodes} }}")
    for _ in range(3):
        opgrid.submit(model, "-t", write_command(opgrid.folder, "true"), "--no-cache", status=0)
    assert sum(file.stat().st_size for file in opgrid.home.glob("farm/*/*.incr.aof")) < 1 << 20


def test_a_lost_report_costs_one_baseline(opgrid):
    older, newer = (submit(opgrid, status=1).report["run"] for _ in range(2))
    (report,) = blobs_with(opgrid, newer)
    report.unlink()
    report.write_text("rot")
    done = submit(opgrid, "--baseline", "last", status=0)
    assert done.report["comparison"]["baseline"] == older
    assert f"run {newer} is not the baseline" in done.stderr


def test_a_lost_log_blocks_nothing_and_is_made_again(opgrid):
    submit(opgrid, status=1)
    log = hashlib.sha256(b"no Tanh in this version\n").hexdigest()
    (opgrid.home / "blobs" / log[:2] / log).unlink()
    assert (
        "lost the tool's log" in opgrid.run("repro", "last", "Tanh", "-o", "bug", status=0).stderr
    )
    assert "lost this log" in opgrid.run("log", "last", "Tanh", status=0).stdout
    submit(opgrid, status=1)
    assert "lost" not in opgrid.run("log", "last", "Tanh", status=0).stdout


def test_a_run_makes_again_what_it_loses(opgrid):
    client = start_gated(opgrid)
    model = hashlib.sha256((opgrid.folder / "chain.onnx").read_bytes()).hexdigest()
    for blob in opgrid.home.glob("blobs/??/*"):
        if blob.name != model:
            blob.unlink()
    finish(opgrid, client)


def test_a_run_that_loses_the_users_model_ends_and_says_so(opgrid):
    client = start_gated(opgrid)
    shutil.rmtree(opgrid.home / "blobs")
    assert "is missing" in finish(opgrid, client, status=3)
    assert verdicts_by_op(submit(opgrid, status=1).report) == only("Tanh", "unsupported")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_client_replaces_a_lost_keeper(opgrid, ending):
    client = start_gated(opgrid)
    (keeper,) = (pid for pid, line in processes_of(opgrid.home).items() if "keep-farm" in line)
    os.kill(keeper, ending)
    wait_until(lambda: keeper not in processes_of(opgrid.home))
    assert "running" in opgrid.run("runs", status=0).stdout
    finish(opgrid, client)
    assert not processes_of(opgrid.home)


def test_a_client_replaces_a_keeper_that_is_slow_to_end(opgrid):
    client = start_gated(opgrid)
    (keeper,) = (pid for pid, line in processes_of(opgrid.home).items() if "keep-farm" in line)
    # A coordinator that ends removes its socket, and the client looks five times a second.
    (opgrid.home / "farm/coordinator.sock").unlink()
    time.sleep(1)
    os.kill(keeper, signal.SIGTERM)
    wait_until(lambda: keeper not in processes_of(opgrid.home))
    finish(opgrid, client)


def test_it_does_not_depend_on_the_temporary_folder_of_its_first_client(opgrid):
    (opgrid.folder / "temporary").mkdir()
    opgrid.environment["TMPDIR"] = "temporary"
    client = start_gated(opgrid)
    del opgrid.environment["TMPDIR"]
    shutil.rmtree(opgrid.folder / "temporary")
    (opgrid.folder / "temporary").touch()
    other = write_command(opgrid.folder, "true", name="other")
    opgrid.submit(write_chain(opgrid.folder, "other.onnx", ["Abs"]), "-t", other, status=0)
    finish(opgrid, client)


def test_read_only_folders_leave_the_scratch_folder(opgrid, as_ordinary_user):
    write_command(opgrid.folder, "mkdir -p out/deep && touch out/deep/file && chmod -R a-w out")
    done = as_ordinary_user(opgrid, "submit", write_chain(opgrid.folder), "-t", "tool.yaml")
    assert done.returncode == 0, done.stderr
    assert not [*opgrid.home.glob("scratch/*")]
