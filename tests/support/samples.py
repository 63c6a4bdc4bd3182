"""Shows what opgrid feeds a model, by a model that gives its input back."""

import sys

import numpy as np
from PIL import Image

from support.npu import save_model
from support.program import ROOT
from support.tools import write_recipe

RUNTIME = "onnxruntime@1.26.0"


def save_echo(folder, declared):
    return save_model(folder, f"({declared} x) => ({declared} y) {{ y = Identity(x) }}")


def write_runtime(folder):
    """ONNX Runtime of the tests' own environment, through the built-in adapter."""
    adapter = [sys.executable, str(ROOT / "worker/adapters/onnxruntime_adapter.py")]
    return write_recipe(
        folder, "onnxruntime-here", version=RUNTIME.partition("@")[2], adapter=adapter
    )


def submit_whole(opgrid, *arguments, toolchain=None, status=0):
    """The finished process, with the first model's result as its `whole`."""
    toolchain = toolchain or write_runtime(opgrid.folder)
    done = opgrid.submit(*arguments, "-t", toolchain, "--only", "models", status=status)
    if done.report and done.report["models"]:
        (done.whole,) = done.report["models"][0]["results"].values()
    done.said = " ".join((done.stdout + done.stderr).split())
    return done


def judged_outputs(opgrid, *arguments):
    """The finished process, with each judged sample's `y`, by its name, as `outputs`."""
    done = submit_whole(opgrid, *arguments, "--save-outputs", "saved")
    files = sorted((opgrid.folder / "saved").glob("*/*/*.npz"))
    done.outputs = {file.stem: np.load(file)["y"] for file in files}
    return done


def quarters(width=16, height=8):
    """A picture with another colour in each corner."""
    colours = np.uint8([[[200, 0, 0], [0, 150, 0]], [[0, 0, 100], [50, 50, 50]]])
    return Image.fromarray(colours.repeat(height // 2, 0).repeat(width // 2, 1))
