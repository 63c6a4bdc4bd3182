"""What a user sees and is spared while a run goes on."""

import os
import re
import time

import pytest

from support.nights import night
from support.npu import save_model
from support.redis_client import ask_redis
from support.remote import await_line
from support.tools import verdicts_by_op, wait_until, write_adapter, write_chain

# Quick jobs would share a lease, and be reported together.
WAITS_FOR_TANH = """
time.sleep(0.3 * (op != "Conv"))
while op == "Tanh" and not (HERE / "go").exists():
    time.sleep(0.02)
"""


def count_starts(opgrid):
    """Since the last call."""
    starts = opgrid.folder / "starts"
    count = len(starts.read_text().split())
    starts.write_text("")
    return count


def test_the_whole_models_answer_comes_while_a_case_still_runs(opgrid):
    tool = write_adapter(opgrid.folder, WAITS_FOR_TANH + "if '+' in op: y = y + 1")
    flags = ("-t", tool, "--no-reduce", "--jobs", 2)
    with opgrid.start("submit", write_chain(opgrid.folder), *flags) as client:
        try:
            answer = await_line(client, "does chain.onnx work on tool@1?")
            progress = await_line(client, "; cases: Tanh")
        finally:
            (opgrid.folder / "go").touch()
        assert client.wait() == 1
    assert re.search(r"\? no \(mismatch; error \S+%\)$", answer)
    assert "jobs done" in progress


def test_a_follow_up_does_not_wait_for_the_slowest_job(opgrid):
    refusal = """
if op == "Neg" and model.opset_import[0].version > 11:
    raise UnsupportedError("too new", "version")
if op == "Neg":
    (HERE / "converted").touch()
"""
    tool = write_adapter(opgrid.folder, WAITS_FOR_TANH + refusal, opsets={"highest": 11})
    model = write_chain(opgrid.folder, ops=("Neg", "Tanh"))
    with opgrid.start("submit", model, "-t", tool, "--jobs", 3) as client:
        try:
            wait_until((opgrid.folder / "converted").exists)
        finally:
            (opgrid.folder / "go").touch()
        assert client.wait() == 0


def test_the_steps_of_a_search_do_not_read_the_column(opgrid, farm):
    tool = write_adapter(opgrid.folder, "if op == 'Neg' and y.size > 777: raise ValueError('no')")
    farm.start_coordinator()
    farm.start_worker("-t", tool, "--no-second-opinion")
    model = save_model(opgrid.folder, "(float[60000] x) => (float[60000] y) { y = Neg(x) }")
    report = opgrid.submit(model, "-t", "tool@1", "--server", farm.address, status=1).report
    search = report["cases"][0]["results"]["tool@1"]["edge_search"]
    assert "777" in search["edges"][0]["summary"]
    calls = ask_redis(farm.redis_port, "INFO commandstats")
    assert int(re.search(r"hscan:calls=(\d+)", calls)[1]) < search["tried"]


def test_progress_estimates_the_time_left(opgrid):
    tool = write_adapter(opgrid.folder, "if op != 'Conv': time.sleep(0.3)")
    with opgrid.start("survey", "--ops", "Add,Mul,Sub", "-t", tool, "--jobs", 1) as client:
        line = await_line(client, " left")
        client.terminate()
    assert re.search(r"\d+ of \d+ jobs done, about \d+ (s|min) left; cases: \w", line)


def test_a_cached_run_starts_no_toolchain(opgrid):
    write_chain(opgrid.folder)
    write_adapter(opgrid.folder)
    night(opgrid, status=0)
    assert count_starts(opgrid) > 0
    assert set(verdicts_by_op(night(opgrid, status=0).report).values()) == {"pass"}
    assert count_starts(opgrid) == 0
    night(opgrid, "--recheck", "1%", status=0)
    assert count_starts(opgrid) > 0


@pytest.mark.parametrize("age", [0, 3])
def test_a_change_that_keeps_a_files_size_and_time_is_seen(opgrid, age):
    write_chain(opgrid.folder)
    (setting := opgrid.folder / "setting").write_text("accept")
    twist = "if 'Tanh' in op and (HERE / 'setting').read_text() == 'refuse': raise ValueError('no')"
    write_adapter(opgrid.folder, twist, watch=["{here}/setting"])
    # Only the digest of a file that has been at rest is kept.
    time.sleep(age)
    night(opgrid, status=0)
    before = setting.stat()
    setting.write_text("refuse")
    os.utime(setting, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert verdicts_by_op(night(opgrid, status=1).report)["Tanh"] == "unsupported"


def test_new_work_still_comes_after_a_control(opgrid):
    write_chain(opgrid.folder)
    write_adapter(opgrid.folder, "if (HERE / 'expired').exists(): raise ValueError('no licence')")
    night(opgrid, "--only", "models", status=0)
    (opgrid.folder / "expired").touch()
    done = night(opgrid, status=3)
    assert set(verdicts_by_op(done.report).values()) == {"error"}
    assert "failed its control" in done.stdout + done.stderr
