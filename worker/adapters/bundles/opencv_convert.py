"""Loads this bundle's parts with OpenCV, which needs no compiled file of its own."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> Any:
    return cv2.dnn.readNetFromONNX(str(BUNDLE / part["model"]))


class Blob(np.ndarray[Any, Any]):
    """The binding takes a plain 3-D array for an image, and its last axis for the channels."""

    wrap_channels = False


def forward(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    cv2._registerMatType(Blob)
    net = convert(part)
    for name, x in inputs.items():
        # OpenCV 4 computes in float32, and no version's binding takes float16.
        as_float = cv2.__version__.startswith("4.") or x.dtype == np.float16
        net.setInput((x.astype(np.float32) if as_float else x).view(Blob), name)
    return net.forward(part["outputs"])


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    try:
        return forward(part, inputs)
    except cv2.error:
        # OpenCV 4 takes a vector for a column, and some layers need it as a row.
        return forward(part, {name: np.atleast_2d(x) for name, x in inputs.items()})


if __name__ == "__main__":
    for each in PLAN["parts"]:
        if each["compiled"]:
            convert(each)
