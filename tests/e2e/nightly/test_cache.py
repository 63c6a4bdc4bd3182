"""What the cache must not keep, and how a stale one is found."""

import json
import subprocess

import pytest

from support.nights import night
from support.program import PROGRAM, ROOT
from support.tools import (
    ONLY_TANH,
    only,
    results_by_op,
    verdicts_by_op,
    write_adapter,
    write_chain,
    write_command,
)

SHORTAGES = [
    "CUDA error: out of memory",
    "cc1plus: memory exhausted",
    "Failed to allocate memory for the arena",
    "sqlite3: database or disk is full",
    "write: Disk quota exceeded",
    "OSError: [Errno 24] Too many open files",
    "Error Code 2: OutOfMemory (no further information)",
    "RuntimeError: can't start new thread",
]
REFUSES_IF_TOLD = f'! {{ {ONLY_TANH} && grep -q refuse "$HERE/sdk/setting"; }}'


@pytest.mark.parametrize("words", SHORTAGES)
def test_a_commands_shortage_is_not_cached(opgrid, setting, words):
    script = f'{{ {REFUSES_IF_TOLD}; }} || {{ echo "{words}"; echo bye; exit 1; }}'
    write_command(opgrid.folder, script)
    setting.write_text("refuse")
    assert results_by_op(night(opgrid, status=1).report)["Tanh"]["transient"]
    setting.write_text("accept")
    night(opgrid, status=0)


def test_an_adapters_shortage_is_not_cached(opgrid, setting):
    twist = "if 'refuse' in (HERE / 'sdk/setting').read_text() and 'Tanh' in op:"
    write_adapter(opgrid.folder, f"{twist} raise ValueError('{SHORTAGES[2]}')")
    setting.write_text("refuse")
    night(opgrid, status=1)
    setting.write_text("accept")
    night(opgrid, status=0)


def test_a_silent_failure_on_a_full_disk_is_not_cached(opgrid, setting, small_disk):
    opgrid.environment["TMPDIR"] = str(small_disk)
    write_command(opgrid.folder, REFUSES_IF_TOLD)
    setting.write_text("refuse")
    result = results_by_op(night(opgrid, status=1).report)["Tanh"]
    assert result["warnings"] == ["the worker's temporary folder was nearly full"]
    setting.write_text("accept")
    night(opgrid, status=0)


@pytest.mark.parametrize("words", ["failed to allocate SRAM", "no such layout of memory"])
def test_a_limit_of_the_chip_is_no_shortage(opgrid, setting, words):
    write_command(opgrid.folder, f'! {{ {ONLY_TANH}; }} || {{ echo "{words}"; exit 1; }}')
    night(opgrid, status=1)
    assert results_by_op(night(opgrid, status=1).report)["Tanh"]["cached"]


def test_a_recheck_finds_a_stale_cache_and_replaces_all_of_it(opgrid, setting):
    write_command(opgrid.folder, 'grep -q Conv "$1" || ! grep -q refuse "$HERE/sdk/setting"')
    night(opgrid, status=0)
    sound = night(opgrid, "--recheck", "1%", status=0)
    assert sound.report["toolchains"][0]["rechecked"] >= 1
    assert "rechecked" in sound.stdout
    assert not sound.report["notes"]

    setting.write_text("refuse")
    night(opgrid, status=0)
    done = night(opgrid, "--recheck", "1%", "--baseline", "last", status=1)
    assert set(verdicts_by_op(done.report).values()) == {"unsupported"}
    stale = done.report["toolchains"][0]["stale"][0]
    assert (stale["cached"], stale["now"]) == ("pass", "unsupported")
    assert "the cache of tool@1 was stale" in done.stderr
    assert stale["subject"] in done.report["notes"][0]
    assert set(verdicts_by_op(night(opgrid, status=1).report).values()) == {"unsupported"}


def test_a_recheck_that_times_out_is_a_difference(opgrid, setting):
    script = 'grep -q Conv "$1" || ! grep -q refuse "$HERE/sdk/setting" || sleep 60'
    write_command(opgrid.folder, script, timeout="1s")
    write_chain(opgrid.folder, ops=("Relu", "Tanh"))
    night(opgrid, status=0)
    setting.write_text("refuse")
    report = night(opgrid, "--recheck", "1%", status=1).report
    assert set(verdicts_by_op(report).values()) == {"timeout"}


def test_the_shipped_nightly_rechecks_and_a_suite_may_ask_for_more(opgrid, setting):
    write_command(opgrid.folder, REFUSES_IF_TOLD)
    suite = {"models": ["chain.onnx"], "toolchains": ["tool.yaml"]}

    def run_nightly():
        (opgrid.folder / "suite.yaml").write_text(json.dumps(suite))
        command = [ROOT / "deploy/nightly/run", "suite.yaml", "reports"]
        environment = {**opgrid.environment, "OPGRID": str(PROGRAM)}
        subprocess.run(command, cwd=opgrid.folder, env=environment, capture_output=True)
        return json.loads((opgrid.folder / "reports/latest/report.json").read_text())

    run_nightly()
    assert run_nightly()["toolchains"][0]["rechecked"] >= 1
    setting.write_text("refuse")
    suite["recheck"] = "100%"
    assert verdicts_by_op(run_nightly()) == only("Tanh", "unsupported")
