"""Compiles model.onnx with onnx2tf and Vela, and compares LiteRT's outputs with the expected."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx2tf
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_quantizer import Quantizer, recipe
from ethosu.vela import vela

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}
model, home = Path("model.onnx").absolute(), Path.cwd()
# onnx2tf calls the command onnxsim.
os.environ["PATH"] += os.pathsep + str(Path(sys.executable).parent)

with tempfile.TemporaryDirectory() as work:
    os.chdir(work)
    onnx2tf.convert(shutil.copy(model, "m.onnx"), output_folder_path=".", output_signaturedefs=True)
    ports = Interpreter(file := "m_float32.tflite").get_signature_runner().get_input_details()
    feed = {}
    for (name, port), x in zip(sorted(ports.items(), key=lambda p: p[1]["index"]), inputs.values()):
        # onnx2tf moves the channels of some tensors to the last axis.
        is_moved = x.ndim > 2 and x.shape != tuple(port["shape"])
        feed[name] = (np.moveaxis(x, 1, -1) if is_moved else x).reshape(port["shape"])
    quantiser = Quantizer(file, recipe.static_wi8_ai8())
    quantiser.add_static_config(".*", "BATCH_MATMUL", 8, 8, "TENSORWISE")
    ranges = quantiser.calibrate({"serving_default": [feed]})
    quantiser.quantize(ranges).export_model(file := "int8.tflite")
    assert vela.main([file, "--accelerator-config", case["hello"]["target"]]) == 0
    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    lite = Interpreter(file, experimental_op_resolver_type=kernels)
    lite.allocate_tensors()
    for port, x in zip(lite.get_input_details(), feed.values()):
        scale, zero = port["quantization"]
        x = np.clip(np.round(x / scale) + zero, -128, 127) if scale else x
        lite.set_tensor(port["index"], x.astype(port["dtype"]))
    lite.invoke()
    results = []
    for port, output in zip(lite.get_output_details(), case["outputs"]):
        y, (scale, zero) = lite.get_tensor(port["index"]), port["quantization"]
        y = (y.astype(float) - zero) * scale if scale else y
        shape = output.get("expected", {}).get("shape", list(y.shape))
        results.append(np.moveaxis(y, -1, 1) if y.ndim > 2 and list(y.shape) != shape else y)
    os.chdir(home)

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
