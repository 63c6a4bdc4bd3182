"""What nodes on the CPU cost, as it follows from the graph."""

import pytest

from support.fixing import fix, ops_of
from support.npu import on_the_cpu, save_model, write_npu
from support.reports import validate

# Abs is at the input, Sin is cut out twice, and Cos is an end that nothing waits for.
CUT = """(float[8, 32] x) => (float[1, 32] y, float[8, 32] z) {
    [abs] a = Abs(x)
    [first] b = Relu(a)
    [cos] z = Cos(b)
    [mean] c = ReduceMean<axes = [0]>(b)
    [sin_1] d = Sin(c)
    [flat] e = Flatten(d)
    [second] f = Add(e, c)
    [sin_2] g = Sin(f)
    [third] y = Neg(g)
}"""
LARGE, SMALL = 8 * 32 * 4, 32 * 4


def submit(opgrid, graph, *before, flags=()):
    tool = write_npu(opgrid.folder, *before)
    done = opgrid.submit(save_model(opgrid.folder, graph), "-t", tool, *flags, status=0)
    validate(done.report)
    return " ".join(done.stdout.split()), done.report["models"][0]["results"]["tool@1"]


@pytest.mark.parametrize("flags", [(), ("--only", "models")])
def test_the_nodes_that_cut_come_first(opgrid, flags):
    summary, result = submit(opgrid, CUT, on_the_cpu("Abs", "Sin", "Cos"), flags=flags)
    assert [
        (each["on"], each["first_node"], each["bytes_in"]) for each in result["partitions"]
    ] == [
        ("cpu", "abs", 0),
        ("npu", "first", LARGE),
        ("cpu", "sin_1", SMALL),
        ("npu", "second", SMALL),
        ("cpu", "sin_2", SMALL),
        ("npu", "third", SMALL),
        ("cpu", "cos", LARGE),
    ]
    assert [(each["op"], each["cuts"], each["crossing_bytes"]) for each in result["fallbacks"]] == [
        ("Sin", 2, 4 * SMALL),
        ("Abs", 0, LARGE),
        ("Cos", 0, LARGE),
    ]
    assert result["measures"]["crossing_bytes"] == 2 * LARGE + 4 * SMALL
    assert result["measures"]["cpu_flops_share"] == pytest.approx((2 * 8 + 2) / (4 * 8 + 4))
    assert "npu_partitions" not in result["measures"]
    assert "at least 3 NPU partitions" in summary
    assert "it is cut by Sin " in summary
    assert "Sin\N{MULTIPLICATION SIGN}2: 2 cuts, 512 bytes crossing, 5.6% of the" in summary


def test_a_reshape_before_a_node_on_the_cpu_makes_no_partition(opgrid):
    graph = """(float[4] x) => (float[1, 4] y) {
        [wide] a = Unsqueeze<axes = [0]>(x) [abs] b = Abs(a) [left] c = Relu(b) [both] y = Add(b, c)
    }"""
    _, result = submit(opgrid, graph, on_the_cpu("Abs"))
    assert [each["on"] for each in result["partitions"]] == ["cpu", "npu"]
    # Two nodes read the tensor, and it crosses once.
    assert result["measures"]["crossing_bytes"] == 16


def test_a_transpose_between_nodes_on_the_cpu_is_no_cut(opgrid):
    graph = """(float[4, 2] x) => (float[2, 4] y) {
        [relu] a = Relu(x) [sin] b = Sin(a) [turn] c = Transpose(b) [cos] y = Cos(c)
    }"""
    summary, result = submit(opgrid, graph, on_the_cpu("Sin", "Cos"))
    assert [each["on"] for each in result["partitions"]] == ["npu", "cpu"]
    assert "cut by" not in summary


def test_no_cut_is_named_that_the_tools_own_count_contradicts(opgrid):
    told = "extras['measures'] = {'npu_partitions': 1}"
    summary, result = submit(opgrid, CUT, on_the_cpu("Sin"), told)
    assert "partitions" not in result
    assert "1 NPU partition, with Sin" in summary
    assert "cut by" not in summary


def test_no_figure_rests_on_a_guess_at_which_node_is_meant(opgrid):
    summary, result = submit(
        opgrid, CUT, "on_cpu += [OnCpu('', 'Sin', 'one of two')] * ('Sin' in ops)"
    )
    assert "partitions" not in result
    assert "crossing_bytes" not in result["measures"]
    assert "cpu_flops_share" not in result["measures"]
    assert result["fallbacks"] == [{"op": "Sin", "nodes": 1}]
    assert "cut by" not in summary


def test_a_model_with_nothing_on_the_cpu_needs_no_derivation(opgrid):
    _, result = submit(opgrid, CUT, "extras['measures'] = {'npu_partitions': 1}")
    assert (result["measures"]["crossing_bytes"], result["measures"]["cpu_flops_share"]) == (0, 0)
    assert not list(opgrid.home.rglob("derived/*"))
    submit(opgrid, CUT, on_the_cpu("Sin"), flags=["--no-reduce"])
    assert len(list(opgrid.home.rglob("derived/*"))) == 1


def test_fix_takes_the_dearest_fallback_first(opgrid):
    graph = """(float[4, 8] x) => (float[4, 8] y) {
        [abs] a = Abs(x) [relu] b = Relu(a) [soft] c = Softplus(b) [last] y = Relu(c)
    }"""
    tool = write_npu(opgrid.folder, on_the_cpu("Abs", "Softplus"))
    done = fix(opgrid, save_model(opgrid.folder, graph), tool, "--no-fallback", status=0)
    changed = [node for change in done.report["changes"] for node in change["nodes"]]
    assert changed.index("soft") < changed.index("abs")


def test_fix_keeps_no_change_that_adds_a_cut(opgrid):
    graph = """(float[4, 8] x) => (float[4, 8] y) {
        [first] a = Relu(x) [dear] b = Softplus(a) [second] c = Relu(b)
        [before] d = Atan(c) [between] e = Abs(d) [after] f = Atan(e) [third] y = Relu(f)
    }"""
    tool = write_npu(opgrid.folder, on_the_cpu("Abs", "Softplus", "Atan"))
    options = ("--no-fallback", "--partial", "part.onnx", "--without=series")
    done = fix(opgrid, save_model(opgrid.folder, graph), tool, *options, status=1)
    changed = [node for change in done.report["changes"] for node in change["nodes"]]
    assert ("dear" in changed, "between" in changed) == (True, False)
    assert "Abs" in ops_of(opgrid.folder / "part.onnx")
    assert "the model would have more partitions" in " ".join(done.report["notes"])
    assert [each["on"] for each in done.report["after"][0]["partitions"]] == ["npu", "cpu", "npu"]
