"""The recipes whose tools cannot be installed, against stand-ins that print those tools' lines.

The lines follow users' public logs and the tools' sources. They were not recorded here.
"""

import os
import sys

import pytest
import yaml

from support.npu import save_model
from support.program import ROOT
from support.tools import results_by_op, write_chain, write_recipe

STAND_IN = """#!{python}
import sys, onnx
(file,) = (word.split("=")[-1] for word in sys.argv if word.endswith(".onnx"))
graph = onnx.load(file).graph
print("[I] errorOnTimingCacheMiss: Disabled")
if not all(size.dim_value for size in graph.input[0].type.tensor_type.shape.dim):
    sys.exit("the shape is open")
if [node.op_type for node in graph.node] == ["Tanh"]:
    print({lines!r})
    sys.exit({status})
"""
TRT, HB = "trtexec@10", "hb_compile@3:nash-e"


def install(opgrid, toolchain, lines="", status=0):
    program = opgrid.folder / toolchain.partition("@")[0]
    program.write_text(STAND_IN.format(python=sys.executable, lines=lines, status=status))
    program.chmod(0o755)
    opgrid.environment["PATH"] = f"{opgrid.folder}:{os.environ['PATH']}"


@pytest.mark.parametrize(
    ("toolchain", "lines", "status", "verdict"),
    [
        (HB, "| tanh | Tanh | CPU | f32 |", 0, "fallback"),
        (HB, "| tanh | Tanh | BPU | si8 |", 0, "pass"),
        (HB, "10:00:00,000 ERROR 'NoneType' object has no attribute 'shape'", 255, "crash"),
        (HB, "10:00:00,000 ERROR 'tanh_output'", 255, "crash"),
        (HB, "10:00:00,000 ERROR Unsupported op Tanh", 255, "unsupported"),
        (TRT, "[E] Error[4]: the network is invalid", 1, "unsupported"),
        (TRT, "[E] Error Code 2: Internal Error (Assertion engine failed. )", 1, "crash"),
        (TRT, "[E] Error Code 2: OutOfMemory (no further information)", 1, "error"),
    ],
)
def test_a_line_gives_its_verdict(opgrid, toolchain, lines, status, verdict):
    install(opgrid, toolchain, lines, status)
    model = write_chain(opgrid.folder, ops=("Relu", "Tanh"))
    report = opgrid.submit(model, "-t", toolchain, "--no-reduce").report
    result = results_by_op(report, toolchain)["Tanh"]
    assert result["verdict"] == verdict
    assert verdict == "pass" or result["message"] == lines


@pytest.mark.parametrize("toolchain", [TRT, HB])
def test_open_shapes_are_given_to_the_tool(opgrid, toolchain):
    install(opgrid, toolchain)
    model = save_model(opgrid.folder, "(float[n, 3] x) => (float[n, 3] y) { y = Relu(x) }")
    opgrid.submit(model, "-t", toolchain, "--shape", "n=2", status=0)


def test_the_rknn_board_recipe_refuses_chips_without_its_runtime(opgrid):
    done = opgrid.submit(write_chain(opgrid.folder), "-t", "rknn-board@2.3.2:rv1106", status=2)
    assert "64-bit boards" in done.stderr


def test_a_job_that_the_rknn_driver_gave_up_on_is_not_cached(opgrid):
    recipe = yaml.safe_load((ROOT / "deploy/toolchains/rknn-board-2.3.2.yaml").read_text())
    line = "E RKNN: [16:43:57.198] failed to submit!, op id: 1, op name: Conv:Conv_0"
    install(opgrid, "board", line, 1)
    tool = write_recipe(opgrid.folder, command=["board", "{model}"], rules=recipe["board"]["rules"])
    for _ in range(2):
        report = opgrid.submit(write_chain(opgrid.folder), "-t", tool, "--no-reduce").report
        result = results_by_op(report)["Tanh"]
        assert (result["verdict"], result["cached"]) == ("timeout", False)
