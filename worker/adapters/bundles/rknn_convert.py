"""Compiles this bundle's parts with Rockchip's rknn-toolkit2."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from rknn.api import RKNN

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def build(part: dict[str, Any]) -> Any:
    samples = {name: np.atleast_1d(np.load(BUNDLE / x)) for name, x in part["inputs"].items()}
    for at, sample in enumerate(samples.values()):
        np.save(f"{at}.npy", sample.astype("float32") if sample.dtype.kind == "f" else sample)
    # Each line is one sample. More lines give a better calibration.
    Path("dataset.txt").write_text(" ".join(f"{at}.npy" for at in range(len(samples))))
    rknn = RKNN()
    rknn.config(target_platform=PLAN["target"], **part["options"])
    shapes = [list(sample.shape) for sample in samples.values()]
    model = os.fspath(BUNDLE / part["model"])
    assert rknn.load_onnx(model, inputs=list(samples), input_size_list=shapes) == 0
    quantise = PLAN["precision"] == "int8"
    assert rknn.build(do_quantization=quantise, dataset="dataset.txt" if quantise else None) == 0
    return rknn


def convert(part: dict[str, Any]) -> None:
    assert build(part).export_rknn(os.fspath(BUNDLE / part["compiled"])) == 0


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    """The simulator cannot load a .rknn, so the part is built again."""
    rknn = build(part)
    assert rknn.init_runtime() == 0
    feed = [
        np.atleast_1d(x.astype("float32") if x.dtype.kind == "f" else x) for x in inputs.values()
    ]
    return rknn.inference(feed, data_format=["nchw"] * len(feed))


if __name__ == "__main__":
    # The tool leaves files in the working folder.
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for each in PLAN["parts"]:
            if each["compiled"]:
                convert(each)
