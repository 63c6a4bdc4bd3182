"""The child process that derives trials: how often it starts, and what its end costs."""

import json
import shutil
import signal
from collections import Counter

import pytest

from support import program
from support.npu import NEEDS_A_CONV, write_npu
from support.tools import only, processes_of, verdicts_by_op, wait_until, write_chain


@pytest.fixture
def intercept(opgrid, monkeypatch):
    """Runs a copy of the programs, in which `script` comes before each `opgrid-graph derive`."""

    def install(script):
        built, copy = program.PROGRAM.parent, opgrid.folder / "bin"
        shutil.copytree(built, copy, symlinks=True, ignore=shutil.ignore_patterns("*test*"))
        (opgrid.folder / "share").symlink_to(built.parent / "share")
        starts = opgrid.folder / "derives"
        (copy / "opgrid-graph").write_text(f"""#!/bin/bash
            if [[ $1 == derive ]]; then echo >>'{starts}'; starts=$(wc -l <'{starts}'); {script}; fi
            exec '{built}/opgrid-graph' "$@"
        """)
        monkeypatch.setattr(program, "PROGRAM", copy / "opgrid")
        return starts

    return install


def test_one_child_derives_for_all_cases_and_runs(opgrid, intercept):
    arguments = write_chain(opgrid.folder), "-t", write_npu(opgrid.folder, NEEDS_A_CONV)
    # Follow-ups start as results arrive, and only cached results arrive all at once.
    opgrid.submit(*arguments)
    starts = intercept(":")
    for _ in range(2):
        assert verdicts_by_op(opgrid.submit(*arguments).report) == only("Tanh", "pass")
    assert starts.read_text() == "\n"


def test_a_crash_costs_one_request_in_one_run(opgrid, intercept):
    intercept("((starts > 1)) || kill -SEGV $$")
    # The whole model passes, so the request that is lost is always a case's.
    rule = "if opset > 11 and len(ops) == 1: raise UnsupportedError('too new', 'version')"
    tool = write_npu(opgrid.folder, rule, opsets={"highest": 11})
    arguments = write_chain(opgrid.folder), "-t", tool, "--no-reduce"

    verdicts = verdicts_by_op(opgrid.submit(*arguments).report)
    assert Counter(verdicts.values()) == {"pass": 3, "inconclusive": 1}
    assert verdicts_by_op(opgrid.submit(*arguments).report) == only("Tanh", "pass")


def test_neither_a_report_nor_an_interrupt_waits_for_the_child(opgrid, intercept):
    starts = intercept("sleep 120")
    tool = write_npu(opgrid.folder, NEEDS_A_CONV)
    with opgrid.start("submit", write_chain(opgrid.folder), "-t", tool, "--json", "-") as submit:
        try:
            wait_until(starts.exists)
            assert "not finished" in opgrid.run("report", "last", status=3, timeout=30).stderr
        finally:
            submit.send_signal(signal.SIGINT)
        report = json.loads(submit.communicate(timeout=30)[0])

    assert set(verdicts_by_op(report).values()) == {"error"}
    assert starts.read_text() == "\n"
    wait_until(lambda: not processes_of(opgrid.home))
