"""python run_on_cpu.py MODEL.onnx IN.npz OUT.npz runs one part on ONNX Runtime."""

from __future__ import annotations

import os
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np


def save(path: Path | str, arrays: dict[str, Any]) -> None:
    """As np.savez, which takes some names for its own arguments."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array)


if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    model, source, destination = sys.argv[1:]
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    save(destination, dict(zip(names, session.run(names, dict(np.load(source))))))
