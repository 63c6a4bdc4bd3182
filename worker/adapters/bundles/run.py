"""python run.py IN.npz OUT.npz gives the original model's outputs, from this bundle's parts."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import convert
import numpy as np
from run_on_cpu import save

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def checked(name: str, array: Any, wanted: dict[str, Any]) -> Any:
    # The part may have been changed to take no scalar.
    if array.ndim == 0 and wanted["shape"] == [1]:
        array = array.reshape(1)
    if list(array.shape) != wanted["shape"]:
        sys.exit(
            f"'{name}' has the shape {list(array.shape)}, but this bundle is for {wanted['shape']}"
        )
    return array.astype(wanted["dtype"], casting="same_kind")


def run_on_cpu(part: dict[str, Any], inputs: dict[str, Any]) -> dict[str, Any]:
    """In a process of its own, since a vendor's environment has an old ONNX Runtime or none."""
    save("in.npz", inputs)
    python = os.environ.get("OPGRID_CPU_PYTHON", sys.executable)
    script, model = BUNDLE / "run_on_cpu.py", BUNDLE / part["model"]
    subprocess.run([python, str(script), str(model), "in.npz", "out.npz"], check=True)
    return dict(np.load("out.npz"))


def run_compiled(part: dict[str, Any], inputs: dict[str, Any]) -> dict[str, Any]:
    tensors = PLAN["tensors"]
    results = convert.run(
        part, {name: checked(name, x, tensors[name]) for name, x in inputs.items()}
    )
    # Tools add or drop axes of size 1, and give integers as floats.
    outputs = dict(zip(part["outputs"], map(np.asarray, results)))
    for name, y in outputs.items():
        if name in tensors and y.size == np.prod(tensors[name]["shape"]):
            outputs[name] = y.reshape(tensors[name]["shape"]).astype(tensors[name]["dtype"])
    return outputs


def main(source: Path, destination: Path) -> None:
    given = np.load(source)
    if missing := [name for name in PLAN["inputs"] if name not in given]:
        sys.exit(f"{source} has no array named '{missing[0]}'")
    values = {name: checked(name, given[name], PLAN["tensors"][name]) for name in PLAN["inputs"]}
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for part in PLAN["parts"]:
            run = run_compiled if part["compiled"] else run_on_cpu
            values.update(run(part, {name: values[name] for name in part["inputs"]}))
    save(destination, {name: values[name] for name in PLAN["outputs"]})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
