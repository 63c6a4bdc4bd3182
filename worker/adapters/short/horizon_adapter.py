"""Builds and simulates model.onnx with hb_mapper, and compares its outputs with the expected."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from horizon_tc_ui import HB_ONNXRuntime

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}
each_input = {"input_type_train": "featuremap", "input_type_rt": "featuremap"}
each_input.update(input_layout_train="NCHW", input_layout_rt="NCHW", norm_type="no_preprocess")
config = {
    "model_parameters": {"onnx_model": "model.onnx", "march": case["hello"]["target"]},
    "input_parameters": {
        "input_name": ";".join(inputs),
        "input_shape": ";".join("x".join(map(str, x.shape)) for x in inputs.values()),
        **{key: ";".join([value] * len(inputs)) for key, value in each_input.items()},
    },
    "calibration_parameters": {
        "calibration_type": "max",
        "cal_data_dir": ";".join(f"sample_{at}" for at in range(len(inputs))),
        "cal_data_type": ";".join(x.dtype.name for x in inputs.values()),
    },
    "compiler_parameters": {"optimize_level": "O0", "jobs": 1},
}
# It reads no other samples. It then calibrates on random data, so only a failure counts.
readable = ("float32", "int8", "int16", "int32", "uint8")
if not all(x.ndim and x.dtype.name in readable for x in inputs.values()):
    config["calibration_parameters"] = {"calibration_type": "skip"}
    del config["input_parameters"]["input_shape"]
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

with tempfile.TemporaryDirectory() as work:
    shutil.copy("model.onnx", work)
    Path(work, "config.yaml").write_text(json.dumps(config))
    for at, x in enumerate(inputs.values()):
        os.mkdir(f"{work}/sample_{at}")
        x.tofile(f"{work}/sample_{at}/0.bin")
    command = ["hb_mapper", "makertbin", "--model-type", "onnx", "-c", "config.yaml"]
    subprocess.run(command, cwd=work, check=True)
    runtime = HB_ONNXRuntime(model_file=f"{work}/model_output/model_quantized_model.onnx")
# In releases that have run_feature, run takes its inputs for images.
run = getattr(runtime, "run_feature", runtime.run)
results = run([each["name"] for each in case["outputs"]], inputs, input_offset=0)

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
