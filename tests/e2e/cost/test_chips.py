"""One table for a model on several toolchains."""

import re

import pytest

from support.npu import on_the_cpu, save_model, write_bundling_npu, write_npu
from support.reports import Reports
from support.tools import write_adapter

GRAPH = """(float[8, 5, 64] x) => (float[8] y) <float[64, 5] w = {WEIGHTS}> {
    [product] a = MatMul(x, w) [soft] b = Softplus(a) [last] y = Det(b)
}""".replace("WEIGHTS", ", ".join(f"0.{at * at % 97:02}" for at in range(64 * 5)))


def refuses(op):
    return f"if '{op}' in ops: raise UnsupportedError('no {op}')"


def costs(**measures):
    return f"extras['measures'] = {measures}"


@pytest.fixture
def arguments(opgrid):
    def folder(name):
        (opgrid.folder / name).mkdir()
        return opgrid.folder / name

    estimate = costs(npu_partitions=1, estimated_us=4120, optimisation_level=0)
    tools = [
        write_npu(folder("a"), refuses("Softplus"), estimate, name="picky"),
        write_npu(folder("b"), on_the_cpu("Softplus"), costs(floor_cycles=1_230_000), name="cut"),
        write_bundling_npu(folder("c"), refuses("Det"), estimate, name="split"),
        write_npu(folder("d"), refuses("Det"), name="never"),
        write_adapter(folder("e"), "case.times_us = [10, 20, 30, 40, 50]", name="host"),
    ]
    return ["submit", save_model(opgrid.folder, GRAPH), *(f"-t{tool}" for tool in tools)]


def table_of(summary):
    """Without the errors, which depend on the machine's arithmetic."""
    lines = summary[summary.index("model.onnx on  ") :].splitlines()[:6]
    rows = [re.split(r"  +", line.strip()) for line in lines]
    return [
        [cell for cell, title in zip(row, rows[0], strict=True) if title != "Error"] for row in rows
    ]


def test_it_shows_each_toolchain_before_and_after_fix(opgrid, arguments):
    reports = Reports(opgrid, *arguments, "--fix", "--no-reduce", status=1)
    estimate = "→ 4.12 ms, estimate at level 0"
    assert table_of(reports.done.stdout) == [
        ["model.onnx on", "Works", "After fix", "Partitions", "Time"],
        ["picky@1", "no", "yes", "→ 1", estimate],
        ["cut@1", "yes", "not needed", "at least 2", "1.23M cycles, floor"],
        ["split@1", "no", "as a bundle", "→ 1", estimate],
        ["never@1", "no", "no", "-", "-"],
        ["host@1", "yes", "not needed", "-", "30.0 µs, measured, spread 20.0 µs"],
    ]
    for text in (" ".join(reports.done.stdout.split()), reports.markdown):
        assert "Do not compare two vendors' estimates" in text
    assert "| `split@1` | ❌ no | as a bundle |" in reports.markdown
    fixes = reports.json["models"][0]["fixes"]
    assert (fixes["picky@1"]["state"], fixes["picky@1"]["after"]["verdict"]) == ("fixed", "pass")
    assert [part is None for part in fixes["split@1"]["bundle"]["parts"]] == [False, True]


def test_without_fix_it_has_no_such_column(opgrid, arguments):
    done = opgrid.run(*arguments, "--only", "models", "--no-reduce", status=1)
    assert table_of(done.stdout)[:2] == [
        ["model.onnx on", "Works", "Partitions", "Time"],
        ["picky@1", "no", "-", "-"],
    ]


def test_a_search_that_is_cut_short_is_no_answer(opgrid, arguments):
    done = opgrid.run(*arguments[:3], "--budget", 1, "--fix", "--no-reduce", status=1)
    row = done.stdout[done.stdout.index("model.onnx on  ") :].splitlines()[1]
    assert row.split()[:3] == ["picky@1", "no", "unknown"]


def test_fix_needs_the_cases(opgrid, arguments):
    assert (
        "--fix needs the cases"
        in opgrid.run(*arguments, "--fix", "--only", "models", status=2).stderr
    )
