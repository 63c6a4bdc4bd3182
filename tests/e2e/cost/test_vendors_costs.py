"""What a model costs on the real NPU toolchains."""

import re

import pytest

from support.cases import floats, model_from
from support.npu import save_model

CUT = """(float[1, 8, 16, 16] x) => (float[1, 8, 16, 16] y) {{
    [first] a = Conv<kernel_shape = [1, 1]>(x, w)
    [middle] b = {}(a)
    [last] y = Conv<kernel_shape = [1, 1]>(b, w)
}}"""


def submit(opgrid, toolchain, middle, *flags):
    """Returns the summary, the result and the tool's log."""
    graph = model_from(CUT.format(middle), 11, w=floats(8, 8, 1, 1))
    graph.ir_version = 7
    model = save_model(opgrid.folder, graph)
    done = opgrid.submit(model, "-t", toolchain, "--no-reduce", *flags, status=0)
    (result,) = done.report["models"][0]["results"].values()
    log = opgrid.run("log", "last", model.name, status=0).stdout
    return " ".join(done.stdout.split()), result, log


@pytest.mark.parametrize(
    ("toolchain", "middle"), [("rknn@2.3.2:rk3588", "Sin"), ("x5", "Softmax"), ("8gen2", "Erf")]
)
def test_a_node_on_the_cpu_cuts_the_model_in_two(opgrid, toolchain, middle):
    summary, result, _ = submit(opgrid, toolchain, middle)
    measures = result["measures"]
    assert (measures["npu_partitions"], measures["cpu_nodes"]) == (2, 1)
    assert measures["crossing_bytes"] == 2 * 8 * 16 * 16 * 4
    assert [each["on"] for each in result["partitions"]] == ["npu", "cpu", "npu"]
    # Each Conv multiplies 8 times for an element.
    assert measures["cpu_flops_share"] == pytest.approx(1 / 17)
    assert f"2 NPU partitions, with {middle}\N{MULTIPLICATION SIGN}1 on the CPU (5.9%" in summary


@pytest.mark.parametrize(("flags", "level"), [((), 0), (("--optimise",), 3)])
def test_horizons_estimate_is_the_sum_of_those_that_it_prints(opgrid, flags, level):
    summary, result, log = submit(opgrid, "x5", "Softmax", "--only", "models", *flags)
    measures = result["measures"]
    printed = [float(each) for each in re.findall(r"latency = ([\d.]+) us", log)]
    assert len(printed) == 2
    assert measures["estimated_us"] == pytest.approx(sum(printed))
    assert f"for the NPU's part, at optimisation level {level}" in summary
    assert f"--O{level}" in log
    assert [(each["node"], each["op"]) for each in result["layers"]] == [
        ("first", "Conv"),
        ("last", "Conv"),
    ]


def test_rknn_gives_its_memory_and_a_floor(opgrid):
    summary, result, log = submit(opgrid, "rknn@2.3.2:rk3588", "Relu")
    measures = result["measures"]
    kilobytes = [float(each) for each in re.findall(r"Memory Size: ([\d.]+)KB", log)]
    assert measures["memory_bytes"] == pytest.approx(1024 * sum(kilobytes), abs=1)
    assert (measures["npu_partitions"], measures["cpu_flops_share"]) == (1, 0)
    cycles = [int(each) for each in re.findall(r" \d+/\d+/(\d+) .* Conv:", log)]
    assert measures["floor_cycles"] == sum(cycles) > 0
    layers = {each["node"]: each["measures"]["floor_cycles"] for each in result["layers"]}
    assert layers == dict(zip(("first", "last"), cycles, strict=True))
    assert "a floor of" in summary
    assert "estimated_us" not in measures
    assert "partition" not in summary
