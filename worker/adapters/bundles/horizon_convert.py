"""Compiles this bundle's parts with Horizon's hb_mapper."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from horizon_tc_ui import HB_ONNXRuntime

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> None:
    samples = {name: np.atleast_1d(np.load(BUNDLE / x)) for name, x in part["inputs"].items()}
    folders = [Path(f"{part['model']}.input_{at}") for at in range(len(samples))]
    for folder, name in zip(folders, samples):
        folder.mkdir()
        for number, files in enumerate(part["calibration"]):
            np.load(BUNDLE / files[name]).tofile(folder / f"{number:04}.bin")
    plain = {"input_type_train": "featuremap", "input_type_rt": "featuremap"}
    plain.update(input_layout_train="NCHW", input_layout_rt="NCHW", norm_type="no_preprocess")
    config: dict[str, dict[str, Any]] = {
        "model_parameters": {"onnx_model": str(BUNDLE / part["model"]), "march": PLAN["target"]},
        "input_parameters": {
            "input_name": ";".join(samples),
            "input_shape": ";".join("x".join(map(str, x.shape)) for x in samples.values()),
            **{key: ";".join([value] * len(samples)) for key, value in plain.items()},
        },
        "calibration_parameters": {
            "calibration_type": "max",
            "cal_data_dir": ";".join(map(str, folders)),
            "cal_data_type": ";".join(x.dtype.name for x in samples.values()),
        },
        # O3 takes longer to compile, and gives a faster file with the same numbers.
        "compiler_parameters": {"optimize_level": "O0"},
    }
    options = dict(part["options"])
    if wide := options.pop("int16_nodes", []):
        nodes = onnx.load(str(BUNDLE / part["model"]), load_external_data=False).graph.node
        names = [node.name for node in nodes if node.name and node.output[0] in wide]
        sixteen = {"InputType": "int16", "OutputType": "int16"}
        config["model_parameters"]["node_info"] = dict.fromkeys(names, sixteen)
    if PLAN["precision"] == "int16":
        options["optimization"] = "set_all_nodes_int16"
    config["calibration_parameters"].update(options)
    Path("config.yaml").write_text(json.dumps(config))
    subprocess.run(
        ["hb_mapper", "makertbin", "--model-type", "onnx", "-c", "config.yaml"], check=True
    )
    shutil.move("model_output/model.bin", BUNDLE / part["compiled"])
    shutil.move("model_output/model_quantized_model.onnx", simulated_model(part))


def simulated_model(part: dict[str, Any]) -> str:
    """Only a board runs a .bin. This model computes the same on a PC."""
    return str((BUNDLE / part["compiled"]).with_suffix(".quantized.onnx"))


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    runtime = HB_ONNXRuntime(model_file=simulated_model(part))
    # In releases that have run_feature, run takes its inputs for images.
    return getattr(runtime, "run_feature", runtime.run)(part["outputs"], inputs, input_offset=0)


if __name__ == "__main__":
    # The tool leaves files in the working folder.
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for each in PLAN["parts"]:
            if each["compiled"]:
                convert(each)
