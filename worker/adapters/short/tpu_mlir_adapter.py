"""Runs model.onnx through TPU-MLIR's commands, and compares its outputs with the expected ones."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

case = json.loads(Path("repro.json").read_bytes())
inputs: dict[str, Any] = {}
chip, variant = case["hello"]["target"], case["hello"]["variant"]
compiled = "m.bmodel" if chip.startswith(("bm", "cv186")) else "m.cvimodel"
for x in case["inputs"]:
    dtype = "int32" if x["dtype"] in ("int32", "int64") else "float32"
    inputs[x["name"]] = np.fromfile(x["file"], x["dtype"]).reshape(x["shape"] or 1).astype(dtype)
shapes = json.dumps([x.shape for x in inputs.values()], separators=(",", ":"))
deploy = f"model_deploy --mlir m.mlir --processor {chip} --quantize {variant or 'f16'}"
commands = [
    f"model_transform --model_name m --model_def m.onnx --input_shapes {shapes} --mlir m.mlir"
]
if variant == "int8":
    commands += ["run_calibration m.mlir --dataset in --cali_method max --tune_num 0 -o ranges"]
    deploy += " --calibration_table ranges"
commands += [f"{deploy} --model {compiled}"]
commands += [f"model_runner --input in/0.npz --model {compiled} --output out.npz"]

with tempfile.TemporaryDirectory() as work:
    Path(work, "m.onnx").symlink_to(Path("model.onnx").absolute())
    Path(work, "in").mkdir()
    np.savez(f"{work}/in/0.npz", **inputs)
    for command in commands:
        program, *flags = command.split()
        subprocess.run([Path(sys.executable).with_name(program), *flags], cwd=work, check=True)
    # For a .cvimodel, the file has the inner tensors too.
    listing = Path(work, "m/final.mlir").read_text().partition("module.outputs = [")[2]
    results = [np.load(f"{work}/out.npz")[name] for name in listing.split("]")[0].split('"')[1::2]]

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
