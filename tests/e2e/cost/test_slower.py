"""--fail-on slower, against a baseline and in a diff."""

import json

import pytest

from support.nights import diff
from support.reports import Reports
from support.tools import write_adapter, write_chain

SLOWER = ("--fail-on", "slower")


def write_version(opgrid, version, twist):
    (folder := opgrid.folder / version).mkdir()
    return write_adapter(folder, twist, version=version)


def figures(**measures):
    return f"extras['measures'] = {measures}"


def timed(*times):
    return f"case.times_us = {list(times)}"


@pytest.fixture
def nights(opgrid):
    """Runs the old version, and returns the arguments that run the new one against it."""

    def run(old, new):
        model = write_chain(opgrid.folder)
        common = ("submit", model, "--only", "models", "-t")
        opgrid.run(*common, write_version(opgrid, "1", old), "--json", "old.json", status=0)
        return (*common, write_version(opgrid, "2", new), "--baseline", "old.json")

    return run


def test_a_slower_model_is_a_regression_in_every_format(opgrid, nights):
    night = nights(figures(estimated_us=2000), figures(estimated_us=2500))
    assert "slower" not in opgrid.run(*night, "--json", "plain.json", status=0).stdout
    reports = Reports(opgrid, *night, *SLOWER, status=1)
    growth = "its estimate grew by 25%, from 2.00 ms to 2.50 ms"
    assert f"slower   chain.onnx: {growth}" in reports.done.stdout
    assert "compared 1 time, with a margin of 10%" in reports.done.stdout
    assert "broke" not in reports.done.stdout
    assert growth in reports.markdown
    failure = reports.tests("failure")["tool@2.whole model"]
    assert (failure.get("type"), growth in failure.get("message")) == ("slower", True)
    (change,) = reports.json["comparison"]["regressions"]
    assert change["slower"] == {"measure": "estimated_us", "old": 2000, "new": 2500}
    assert reports.json["advice"][0]["answer"] == "no"

    assert diff(opgrid, "old.json", "report.json", status=1) == reports.json["comparison"]
    assert diff(opgrid, "old.json", "plain.json", status=0)["regressions"] == []
    assert diff(opgrid, "old.json", "plain.json", *SLOWER, status=1)["regressions"] == [change]
    diff(opgrid, "old.json", "report.json", "--max-slowdown", "30%", status=0)


def test_the_margin_comes_from_a_flag_or_a_suite(opgrid, nights):
    night = nights(figures(floor_cycles=1000), figures(floor_cycles=1050))
    opgrid.run(*night, *SLOWER, status=0)
    assert (
        "its floor grew by 5%"
        in opgrid.run(*night, *SLOWER, "--max-slowdown", "2%", status=1).stdout
    )
    suite = {"models": ["chain.onnx"], "fail_on": "slower", "max_slowdown": "2%"}
    (opgrid.folder / "suite.yaml").write_text(json.dumps(suite))
    opgrid.run("submit", "--suite", "suite.yaml", *night[2:], status=1)
    assert "needs --fail-on slower" in opgrid.run(*night, "--max-slowdown", "2%", status=2).stderr


@pytest.mark.parametrize(
    ("new", "status"),
    [
        (timed(1990, 2000, 2000, 2010), 1),
        (timed(1000, 1500, 2500, 3000), 0),
        (timed(3000), 1),
        (timed(1500), 0),
    ],
    ids=["steady", "spread", "one slow run", "one run"],
)
def test_a_measured_time_is_allowed_its_spread(opgrid, nights, new, status):
    done = opgrid.run(*nights(timed(990, 1000, 1000, 1010), new), *SLOWER, status=status)
    assert "compared 1 time" in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("pass", "pass", "the toolchain gives no time"),
        ("pass", figures(estimated_us=9), "the baseline has no time"),
        (figures(floor_cycles=1), figures(estimated_cycles=9), "another kind of time"),
        (
            figures(estimated_us=1, optimisation_level=3),
            figures(estimated_us=9, optimisation_level=0),
            "the optimisation levels differ",
        ),
        (
            figures(estimated_us=1) + "; extras['on_cpu'] = [OnCpu('tanh', 'Tanh', 'no kernel')]",
            figures(estimated_us=9),
            "nodes have left the CPU",
        ),
    ],
    ids=["none", "new", "kind", "level", "placement"],
)
def test_unlike_times_are_not_compared_and_it_says_so(opgrid, nights, old, new, reason):
    reports = Reports(opgrid, *nights(old, new), *SLOWER, status=0)
    assert reports.json["comparison"]["times_compared"] == 0
    summary = " ".join(reports.done.stdout.split())
    assert "could compare no time" in summary
    assert reason in summary


def test_an_estimate_that_grows_while_a_node_moves_to_the_cpu_is_slower(opgrid, nights):
    def night(estimate, *nodes):
        return f"{figures(estimated_us=estimate)}; extras['on_cpu'] = [{', '.join(nodes)}]"

    tanh, relu = "OnCpu('tanh', 'Tanh', 'no kernel')", "OnCpu('relu', 'Relu', 'no kernel')"
    done = opgrid.run(*nights(night(1, tanh), night(5, tanh, relu)), *SLOWER, status=1)
    assert "grew by 400%" in done.stdout


def test_a_time_from_another_processor_is_not_compared(opgrid, nights):
    night = nights(timed(1000, 1000, 1000, 1000), timed(9000, 9000, 9000, 9000))
    old = json.loads((opgrid.folder / "old.json").read_text())
    old["models"][0]["results"]["tool@1"]["timed_on"] = "a faster one"
    (opgrid.folder / "old.json").write_text(json.dumps(old))
    assert "another processor" in " ".join(opgrid.run(*night, *SLOWER, status=0).stdout.split())


def test_without_a_baseline_it_says_that_nothing_was_compared(opgrid):
    tool = write_adapter(opgrid.folder, figures(estimated_us=1))
    done = opgrid.submit(write_chain(opgrid.folder), "-t", tool, *SLOWER, status=0)
    assert "compared no time, since the run has no baseline" in done.stderr
