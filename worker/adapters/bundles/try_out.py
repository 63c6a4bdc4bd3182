"""python try_out.py BUNDLE runs a bundle's run.py, for opgrid. It is not part of a bundle.

The working folder has a numbered folder for each sample. That holds input_N.npy for each input, and
gets output_N.npy for each output.
"""

import importlib
import os
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, sys.argv[1])
script = importlib.import_module("run")
# One process serves all samples, so that a part which must be built to run is built once.
for folder in sorted(Path.cwd().glob("[0-9]*")):
    inputs = enumerate(script.PLAN["inputs"])
    script.save(
        folder / "in.npz", {name: np.load(folder / f"input_{at}.npy") for at, name in inputs}
    )
    script.main(folder / "in.npz", folder / "out.npz")
    os.chdir(folder)
    outputs = np.load("out.npz")
    for at, name in enumerate(script.PLAN["outputs"]):
        np.save(f"output_{at}.npy", outputs[name])
