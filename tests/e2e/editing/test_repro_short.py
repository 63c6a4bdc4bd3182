"""short.py on the real toolchains, with nothing of opgrid's."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import onnx
import pytest

from support.cases import floats, model_from
from support.editing import as_file
from support.program import FAULT_MODELS, installed_python

DET = "(float[1, 3, 4, 4] x) => (float[1, 3] y) { y = Det(x) }"
NON_ZERO = "(float[1, 8] x) => (int64[2, n] y) { y = NonZero(x) }"
MAX_POOL = "(float[1, 2, 4, 4] x) => (float[1, 2, 3, 3] y) { y = MaxPool<kernel_shape=[2, 2]>(x) }"
HARDMAX = """(float[1, 2, 4, 4] x) => (float[1, 2, 4, 4] y) <float[2, 2, 1, 1] w = {1, 2, 3, 4}> {
    t = Conv(x, w)
    y = Hardmax<axis = 3>(t)
}"""
BOOL_INPUT = """(bool[1, 2, 4, 4] x) => (float[1, 2, 4, 4] y) <float[2, 2, 1, 1] w = {1, 2, 3, 4}> {
    t = Cast<to = 1>(x)
    y = Conv(t, w)
}"""
# Each toolchain's fault, and what the tool says. It says nothing of wrong values.
FAULTS = [
    ("opencv@4.6.0", "cv-gemm-untransposed-weight-rejected.onnx", "cv2.error"),
    ("qnn@2.7.0:qcs6490+int8", MAX_POOL, "was not selected by that EP"),
    ("opencv@4.13.0", "cv-softmax-opset11-wrong.onnx", None),
    ("onnxruntime@1.26.0", "ort-pad-maxpool-fusion-wrong.onnx", None),
]
VENDORS_FAULTS = [
    ("rknn@2.3.2:rk3588", NON_ZERO, "need to be constant"),
    ("rknn@2.3.2:rk3588+int8", NON_ZERO, "need to be constant"),
    ("horizon@1.24.3:bayes-e", HARDMAX, "not support these cpu operators: Hardmax"),
    ("horizon@1.24.3:bayes", BOOL_INPUT, "make_input_type"),
    ("nncase@2.11.0:k230", DET, "Not Supported Onnx op: Det"),
    ("openvino@2026.4.1", DET, "No conversion rule found for operations: Det"),
    ("mnn@3.6.1", HARDMAX, "These Op Not Support: ONNX::Hardmax"),
    ("ncnn@1.0.20261020", DET, "layer Det not exists"),
    ("tpu-mlir@1.31:bm1684x", DET, "Op not support:{'Det'}"),
    ("tpu-mlir@1.31:cv181x+int8", DET, "Op not support:{'Det'}"),
    ("litert@2.1.2", DET, "ONNX_DET"),
    ("vela@5.2.0:ethos-u55-128", DET, "ONNX_DET"),
    ("iree@3.13.0", DET, "onnx.Det"),
    ("tvm@0.27.0", DET, "not supported for frontend ONNX: Det"),
]


def old_model(graph, **weights):
    model = model_from(graph, 11, **weights)
    model.ir_version = 7
    return model


def run_short(folder, toolchain):
    before = set(folder.rglob("*"))
    done = subprocess.run(
        [installed_python(toolchain), "short.py"],
        cwd=folder,
        env={"PATH": os.defpath, "TMPDIR": str(folder.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert set(folder.rglob("*")) == before
    return done


def largest_difference(done):
    assert done.returncode == 0, done.stdout
    return float(re.search(r"largest difference (\S+)", done.stdout)[1])


def put_in_a_model_that_works(folder):
    """opgrid writes no folder for a pass. Its expected output has one value that is off by 5."""
    graph = """(float[1, 3, 4, 6] x, float[1, 2, 4, 6] z) => (float[1, 2, 4, 6] y) {
        t = Conv<kernel_shape = [1, 1]>(x, w)
        y = Add(t, z)
    }"""
    x, z, w = floats(1, 3, 4, 6), floats(1, 2, 4, 6, seed=1), floats(2, 3, 1, 1, seed=2)
    y = np.einsum("oc,nchw->nohw", w[:, :, 0, 0], x) + z
    y[0, 1, 2, 3] += 5
    onnx.save(old_model(graph, w=w), folder / "model.onnx")

    def write(name, value):
        value.tofile(folder / "raw" / name)
        return {"name": name, "dtype": "float32", "shape": value.shape, "file": f"raw/{name}"}

    settings = json.loads((folder / "repro.json").read_text())
    settings["inputs"] = [write("x", x), write("z", z)]
    settings["outputs"] = [{"name": "y", "expected": write("y", y)}]
    (folder / "repro.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(
    ("toolchain", "fault", "says"),
    [
        *(pytest.param(*row, id=row[0]) for row in FAULTS),
        *(pytest.param(*row, id=row[0], marks=pytest.mark.all_vendors) for row in VENDORS_FAULTS),
    ],
)
def test_the_vendors_own_api_shows_the_fault(opgrid, toolchain, fault, says):
    model = FAULT_MODELS / fault if fault.endswith(".onnx") else as_file(opgrid, old_model(fault))
    report = opgrid.submit(model, "-t", toolchain, "--no-reduce", "--jobs", 1, status=1).report
    opgrid.run("repro", "last", model.name, "--whole", "-o", "bug", status=0)
    folder = opgrid.folder / "bug"
    assert "python short.py" in (folder / "README.md").read_text()
    shutil.rmtree(folder / "driver")

    done = run_short(folder, toolchain)
    if says:
        assert says in done.stdout
        assert done.returncode != 0
    else:
        figures = report["models"][0]["results"][toolchain]["figures"]
        assert largest_difference(done) == pytest.approx(figures["largest_error"], rel=1e-3)

    # A script that fails on every model would have come this far.
    put_in_a_model_that_works(folder)
    done = run_short(folder, toolchain)
    assert largest_difference(done) == pytest.approx(5, abs=0.1)
    assert "y has the shape [1, 2, 4, 6] expected [1, 2, 4, 6]" in done.stdout
