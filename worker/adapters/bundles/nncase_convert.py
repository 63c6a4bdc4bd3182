"""Compiles this bundle's parts with Canaan's nncase."""

from __future__ import annotations

import json
import os
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

import nncase
import numpy as np

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> None:
    options, calibration = nncase.CompileOptions(), nncase.PTQTensorOptions()
    options.target = PLAN["target"]
    samples = part["calibration"]
    calibration.samples_count, calibration.calibrate_method = len(samples), "NoClip"
    calibration.set_tensor_data(
        [[np.load(BUNDLE / files[name]) for files in samples] for name in part["inputs"]]
    )
    compiler = nncase.Compiler(options)
    compiler.import_onnx((BUNDLE / part["model"]).read_bytes(), nncase.ImportOptions())
    compiler.use_ptq(calibration)
    compiler.compile()
    (BUNDLE / part["compiled"]).write_bytes(compiler.gencode_tobytes())


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    # The simulator is a program among the package's modules.
    os.environ["PATH"] += os.pathsep + sysconfig.get_path("platlib")
    simulator, kmodel = nncase.Simulator(), (BUNDLE / part["compiled"]).read_bytes()
    simulator.load_model(kmodel)
    for at, x in enumerate(inputs.values()):
        simulator.set_input_tensor(at, nncase.RuntimeTensor.from_numpy(x))
    simulator.run()
    return [simulator.get_output_tensor(at).to_numpy() for at in range(simulator.outputs_size)]


if __name__ == "__main__":
    # The tool leaves files in the working folder.
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for each in PLAN["parts"]:
            if each["compiled"]:
                convert(each)
