"""The built-in recipes' payloads. Vendors' compilers are real here, and their runtimes are not."""

import subprocess

import numpy as np
import onnx
import pytest

from support.boards import busybox_path
from support.cases import floats, model_from
from support.tools import results_by_op, write_command

# The documented calls, answered with what reached them.
RKNN_LITE = """
class RKNNLite:
    def load_rknn(self, path):
        return 0 if open(path, "rb").read(4) == b"RKNN" else -1
    def init_runtime(self):
        return 0
    def inference(self, inputs):
        return inputs
    def release(self):
        pass
"""

HRT_MODEL_EXEC = """#!/bin/sh
[ "$1 $2" = "infer --model_file=model.bin" ] && [ -s model.bin ] || exit 1
cp "${3#--input_file=}" model_infer_output_0_y.bin
"""

OPGRID_RUN = """#!/bin/sh
[ "$1" != --version ] || exec echo 1.0
if grep -q Tanh "$1"; then echo "inconclusive: not in the mood"; exit 1; fi
echo "fallback: on the CPU"
python3 -c "
import onnx, numpy, onnx.reference, sys
model = onnx.load('model.onnx')
dtype, *shape = open('input_0.type').read().split()
x = numpy.fromfile(sys.argv[1], dtype).reshape([*map(int, shape)])
run = onnx.reference.ReferenceEvaluator(model).run
run(None, {model.graph.input[0].name: x})[0].tofile('output_0.bin')" "$2"
"""


def install(folder, name, script):
    path = busybox_path(folder)
    with open(f"{path}/{name}", "w") as file:
        file.write(script)
    subprocess.run(["chmod", "+x", f"{path}/{name}"], check=True)
    return path


def export_conv(opgrid, toolchain):
    """Returns the payload of the whole model, and its input."""
    graph = (
        "(float[1, 3, 4, 6] x) => (float[1, 2, 4, 6] y) { y = Conv<kernel_shape = [1, 1]>(x, w) }"
    )
    model = model_from(graph, 11, w=floats(2, 3, 1, 1))
    model.ir_version = 7
    onnx.save(model, opgrid.folder / "conv.onnx")
    np.save(opgrid.folder / "x.npy", x := floats(1, 3, 4, 6))
    host = write_command(opgrid.folder, "true")
    opgrid.submit("conv.onnx", "-t", host, "--input", "x=x.npy", status=0)
    done = opgrid.run("export", "last", "-t", toolchain, "-o", "out", "--jobs", 1, status=0)
    assert "never been tried on hardware" in done.stderr
    return next((opgrid.folder / "out" / "cases").iterdir()), x


def run_step(payload, path, **variables):
    subprocess.run(
        ["sh", "-e", "opgrid/run"], cwd=payload, env={"PATH": path, **variables}, check=True
    )
    return np.fromfile(payload / "output_0.bin", np.float32)


@pytest.mark.all_vendors
def test_rknn_sends_its_compiled_model_and_feeds_it_nhwc(opgrid):
    payload, x = export_conv(opgrid, "rknn-board@2.3.2:rk3588")
    (opgrid.folder / "rknnlite").mkdir()
    (opgrid.folder / "rknnlite" / "api.py").write_text(RKNN_LITE)
    fed = run_step(payload, busybox_path(opgrid.folder), PYTHONPATH=str(opgrid.folder))
    assert np.array_equal(fed, x.transpose(0, 2, 3, 1).ravel())


@pytest.mark.all_vendors
def test_horizon_sends_its_compiled_model_and_collects_the_dump(opgrid):
    payload, x = export_conv(opgrid, "horizon-board@1.24.3:bayes-e")
    fed = run_step(payload, install(opgrid.folder, "hrt_model_exec", HRT_MODEL_EXEC))
    assert np.array_equal(fed, x.ravel())


def test_the_generic_recipe_runs_a_command_on_the_device(opgrid, rack, model):
    install(opgrid.folder, "opgrid-run", OPGRID_RUN)
    rack.add("a")
    done = opgrid.submit(
        model, "-t", "board@1:mine", "--boards", "boards.yaml", "--jobs", 1, status=0
    )
    results = results_by_op(done.report, "board@1:mine")
    assert {op: (result["verdict"], result["message"]) for op, result in results.items()} == {
        "Relu": ("fallback", "fallback: on the CPU"),
        "Tanh": ("inconclusive", "inconclusive: not in the mood"),
    }
    assert results["Relu"]["stage"] == "compare"
