"""Compiles this bundle's parts with Horizon's hb_mapper."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from horizon_tc_ui import HB_ONNXRuntime

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())
RAW_TYPES = ("float32", "int8", "int16", "int32", "uint8")
# hb_mapper's loader reads only those types, but its quantiser needs each input's own.
MAPPER_FOR_NPY = """
import glob, numpy
from horizon_tc_ui import hb_mapper
from horizon_tc_ui.data import data_loader_factory as loaders
read = lambda _, folder, *more, **keys: list(map(numpy.load, sorted(glob.glob(folder + "/*"))))
loaders.get_raw_image_dir_loader = read
hb_mapper.main()
"""


def convert(part: dict[str, Any]) -> None:
    samples = {name: np.atleast_1d(np.load(BUNDLE / x)) for name, x in part["inputs"].items()}
    folders = [Path(f"{part['model']}.input_{at}") for at in range(len(samples))]
    types = [x.dtype.name if x.dtype.name in RAW_TYPES else "uint8" for x in samples.values()]
    is_raw = all(x.dtype.name in RAW_TYPES for x in samples.values())
    for folder, name in zip(folders, samples):
        folder.mkdir()
        for number, files in enumerate(part["calibration"]):
            x = np.atleast_1d(np.load(BUNDLE / files[name]))
            with open(folder / f"{number:04}.bin", "wb") as file:
                x.tofile(file) if is_raw else np.save(file, x)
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
            "cal_data_type": ";".join(types),
        },
        # O3 takes longer to compile, and gives a faster file with the same numbers.
        "compiler_parameters": {"optimize_level": "O3" if PLAN.get("optimise") else "O0"},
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
    mapper = ["hb_mapper"] if is_raw else [sys.executable, "-c", MAPPER_FOR_NPY]
    subprocess.run([*mapper, "makertbin", "--model-type", "onnx", "-c", "config.yaml"], check=True)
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
