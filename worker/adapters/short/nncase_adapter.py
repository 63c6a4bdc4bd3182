"""Compiles and simulates model.onnx with nncase, and compares its outputs with the expected."""

import json
import os
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}
# nncase needs .NET as it is imported, and its simulator is a program among its modules.
if Path(sys.prefix, "lib/dotnet").is_dir():
    os.environ.setdefault("DOTNET_ROOT", f"{sys.prefix}/lib/dotnet")
os.environ["PATH"] += os.pathsep + sysconfig.get_path("platlib")
home = Path.cwd()

with tempfile.TemporaryDirectory() as work:
    os.chdir(work)
    import nncase

    options, calibration = nncase.CompileOptions(), nncase.PTQTensorOptions()
    options.target = case["hello"]["target"]
    calibration.samples_count, calibration.calibrate_method = 1, "NoClip"
    calibration.set_tensor_data([[x] for x in inputs.values()])
    compiler, simulator = nncase.Compiler(options), nncase.Simulator()
    compiler.import_onnx((home / "model.onnx").read_bytes(), nncase.ImportOptions())
    compiler.use_ptq(calibration)
    compiler.compile()
    kmodel = compiler.gencode_tobytes()
    simulator.load_model(kmodel)
    for at, x in enumerate(inputs.values()):
        simulator.set_input_tensor(at, nncase.RuntimeTensor.from_numpy(x))
    simulator.run()
    results = [simulator.get_output_tensor(at).to_numpy() for at in range(simulator.outputs_size)]
    os.chdir(home)

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
