"""Workers that are drained, paused, or killed by their own cases."""

import signal
import time

from support.remote import await_report, detach
from support.tools import ONLY_TANH, only, verdicts_by_op, wait_until, write_command

# Every try of the Tanh case is counted, and lasts until the test lets it end.
HELD = f"""
    if {ONLY_TANH}; then
      echo >> "$HERE/tries"
      until test -e "$HERE/go"; do sleep 0.05; done
    fi
"""


def start_on_held_case(opgrid, farm, *options, **keys):
    tool = write_command(opgrid.folder, HELD, **keys)
    worker = farm.start_worker("-t", tool, "--jobs", "1", *options)
    run = detach(opgrid, farm)
    wait_until((opgrid.folder / "tries").exists)
    return tool, worker, run


def count_tries(opgrid):
    return len((opgrid.folder / "tries").read_text())


def begin_draining(farm, worker):
    worker.terminate()
    wait_until(lambda: "finishing the running jobs" in (farm.folder / "worker/log").read_text())


def test_sigterm_finishes_the_running_job_and_hands_back_the_rest(opgrid, farm):
    farm.start_coordinator("--lease", "1h")
    tool, worker, run = start_on_held_case(opgrid, farm, "--drain", "1h")
    begin_draining(farm, worker)
    (opgrid.folder / "go").touch()
    assert worker.wait(60) == 0
    assert "not finished" in opgrid.run("report", run, "--server", farm.address, status=3).stderr

    farm.start_worker("-t", tool, name="second")
    assert verdicts_by_op(await_report(opgrid, farm, run, 0)) == only("Tanh", "pass")
    assert count_tries(opgrid) == 1


def test_a_second_signal_hands_back_the_running_job(opgrid, farm):
    farm.start_coordinator("--lease", "1h")
    tool, worker, run = start_on_held_case(opgrid, farm, "--drain", "1h")
    begin_draining(farm, worker)
    # Two signals in quick succession count as one.
    time.sleep(0.5)
    worker.terminate()
    assert worker.wait(60) == 0

    (opgrid.folder / "go").touch()
    farm.start_worker("-t", tool, name="second")
    assert verdicts_by_op(await_report(opgrid, farm, run, 0)) == only("Tanh", "pass")
    assert count_tries(opgrid) == 2


def test_draining_ends_even_if_the_coordinator_hangs(opgrid, farm):
    coordinator = farm.start_coordinator()
    _, worker, _ = start_on_held_case(opgrid, farm, "--drain", "0")
    coordinator.send_signal(signal.SIGSTOP)
    try:
        worker.terminate()
        assert worker.wait(25) == 0
    finally:
        coordinator.send_signal(signal.SIGCONT)


def test_a_paused_worker_sees_no_timeout(opgrid, farm):
    farm.start_coordinator()
    _, worker, run = start_on_held_case(opgrid, farm, timeout="3s")
    worker.send_signal(signal.SIGSTOP)
    (opgrid.folder / "go").touch()
    time.sleep(3.5)
    worker.send_signal(signal.SIGCONT)
    assert verdicts_by_op(await_report(opgrid, farm, run, 0)) == only("Tanh", "pass")


def test_a_case_that_kills_workers_takes_no_other_with_it(opgrid, farm):
    # The Sigmoid case is still running whenever the killer strikes beside it.
    script = f"""
        if {ONLY_TANH}; then sleep 0.3; kill -KILL "$(cut -d' ' -f4 /proc/$PPID/stat)"; fi
        if grep -q Sigmoid "$1" && ! grep -q Relu "$1"; then sleep 1; fi
    """
    tool = write_command(opgrid.folder, script)
    farm.start_coordinator("--lease", "1s")
    worker = farm.start_worker("-t", tool, "--jobs", "3")
    run = detach(opgrid, farm)
    for _ in range(4):
        assert worker.wait(60) == -signal.SIGKILL
        worker = farm.start_worker("-t", tool, "--jobs", "3")
    assert verdicts_by_op(await_report(opgrid, farm, run, 3)) == only("Tanh", "error")
