"""Runs MODEL FOLDER pairs on OpenCV, and prints a line for each. A crash ends it."""

import sys

import cv2
import numpy as np


def works(model, folder):
    net = cv2.dnn.readNetFromONNX(model)
    for name, value in np.load(f"{folder}/inputs.npz").items():
        net.setInput(cv2.Mat(value.astype(np.float32), wrap_channels=False), name)
    expected = np.load(f"{folder}/outputs.npz")
    outputs = net.forward(expected.files or net.getUnconnectedOutLayersNames())
    return all(
        np.allclose(actual.ravel(), wanted.ravel(), rtol=1e-3, atol=1e-4)
        for actual, wanted in zip(outputs, expected.values(), strict=False)
    )


cv2.setNumThreads(1)
for model, folder in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    try:
        print("verdict", works(model, folder), flush=True)
    except (cv2.error, AttributeError, ValueError):
        print("verdict refused", flush=True)
