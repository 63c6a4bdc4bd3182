"""Compiles this bundle's parts with Rockchip's rknn-toolkit2."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from rknn.api import RKNN

from rknn_layers import choose_float16

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())
SIMULATORS: dict[str, Any] = {}


def as_input(x: Any) -> Any:
    return np.atleast_1d(x.astype("float32") if x.dtype.kind == "f" else x)


def build(part: dict[str, Any]) -> Any:
    with open("dataset.txt", "w") as dataset:
        for number, files in enumerate(part["calibration"]):
            sample = [as_input(np.load(BUNDLE / files[name])) for name in part["inputs"]]
            for at, x in enumerate(sample):
                np.save(f"{number}_{at}.npy", x)
            print(*(f"{number}_{at}.npy" for at in range(len(sample))), file=dataset)
    config = {"target_platform": PLAN["target"], **part["options"]}
    if PLAN["precision"] == "int16":
        config["quantized_dtype"] = "w16a16i"
    wide, model = config.pop("float16_layers", []), BUNDLE / part["model"]
    rknn = RKNN()
    rknn.config(**config)
    sizes = {"inputs": list(part["inputs"]), "input_size_list": [list(x.shape) for x in sample]}
    assert rknn.load_onnx(os.fspath(model), **sizes) == 0
    if wide:
        assert rknn.hybrid_quantization_step1(dataset="dataset.txt") == 0
        rknn = RKNN()
        assert rknn.hybrid_quantization_step2(*choose_float16(model, wide)) == 0
    else:
        quantise = PLAN["precision"] != "float16"
        assert rknn.build(quantise, dataset="dataset.txt" if quantise else None) == 0
    return rknn


def convert(part: dict[str, Any]) -> None:
    assert build(part).export_rknn(os.fspath(BUNDLE / part["compiled"])) == 0


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    """The simulator cannot load a .rknn, so the part is built again."""
    if part["model"] not in SIMULATORS:
        SIMULATORS[part["model"]] = build(part)
        assert SIMULATORS[part["model"]].init_runtime() == 0
    feed = [as_input(x) for x in inputs.values()]
    return SIMULATORS[part["model"]].inference(feed, data_format=["nchw"] * len(feed))


if __name__ == "__main__":
    # The tool leaves files in the working folder.
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for each in PLAN["parts"]:
            if each["compiled"]:
                convert(each)
