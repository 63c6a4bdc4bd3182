"""Runs `opgrid fix` on a farm that stays up, and checks each cure without opgrid."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import yaml

from support.farm import Farm
from support.program import ROOT, Opgrid

PEERS = Path(__file__).parent / "peers"
FAILURES = ("unsupported", "mismatch", "crash", "timeout", "fallback")
# A fix that takes longer is interrupted, and so cures nothing.
MOST_SECONDS = 300
# The relative error up to which a check agrees.
ALLOWED = {"float32": 1e-3, "float16": 0.02, "int8": 0.2}


@contextlib.contextmanager
def start_farm(folder, toolchain):
    farm = Farm(folder)
    try:
        farm.start_redis("--appendonly", "no")
        farm.start_coordinator()
        farm.start_worker("-t", toolchain)
        yield farm
    finally:
        farm.stop()


def run_fix(folder, model, inputs, toolchain, *options, bundle=False):
    """The outcome as JSON. A drop-in is folder/fixed.onnx, and a bundle folder/bundle."""
    flags = ["--bundle", "bundle"] if bundle else ["-o", "fixed.onnx"]
    for at, (name, array) in enumerate(inputs.items()):
        np.save(folder / f"{at}.npy", array)
        flags += ["--input", f"{name}={at}.npy"]
    arguments = (model, "-t", toolchain, "--json", "fix.json", *flags, *options)
    (folder / "fix.json").unlink(missing_ok=True)
    with Opgrid(folder).start("fix", *arguments, stderr=subprocess.STDOUT) as process:
        try:
            said = process.communicate(timeout=MOST_SECONDS)[0]
        except subprocess.TimeoutExpired:
            process.terminate()
            said = process.communicate()[0]
    (folder / "fix.txt").write_text(said)
    if not (folder / "fix.json").exists():
        return {"state": "refused", "before": None, "changes": []}
    return json.loads((folder / "fix.json").read_text())


def recipe_of(toolchain):
    name = toolchain.partition(":")[0].replace("@", "-")
    return yaml.safe_load((ROOT / f"deploy/toolchains/{name}.yaml").read_text())


def error_of(got, want):
    """Of the worst output. NaNs and infinities must be in the same places."""
    errors = []
    for actual, expected in zip(got, want, strict=True):
        if actual.size != expected.size:
            return np.inf
        actual, expected = (each.astype(np.float64).ravel() for each in (actual, expected))
        is_finite = np.isfinite(expected)
        if not np.array_equal(actual[~is_finite], expected[~is_finite], equal_nan=True):
            return np.inf
        difference = np.linalg.norm(actual[is_finite] - expected[is_finite])
        errors.append(difference / max(np.linalg.norm(expected[is_finite]), 1e-3))
    return np.max(errors)


def run_outside(folder, toolchain, *command):
    """The arrays of the out.npz that a script writes. None if it fails."""
    arguments = ("toolchains", "exec", toolchain, "--", "python", *command)
    with Opgrid(folder).start(*arguments, stderr=subprocess.STDOUT, errors="replace") as process:
        (folder / "check.txt").write_text(process.communicate()[0])
    return list(np.load(folder / "out.npz").values()) if process.returncode == 0 else None


def is_right(got, outputs, toolchain):
    allowed = ALLOWED[recipe_of(toolchain).get("precision", "float32")]
    return got is not None and bool(error_of(got, outputs.values()) <= allowed)


def check_drop_in(folder, inputs, outputs, toolchain):
    """Whether the vendor's own API gives `outputs` for folder/fixed.onnx."""
    recipe = recipe_of(toolchain)
    script = recipe["bundle"]["script"].format(adapters=ROOT / "worker/adapters")
    shutil.copy(script, folder / "convert.py")
    part = {
        "model": "fixed.onnx",
        "compiled": "compiled" + recipe["bundle"]["suffix"],
        "options": {},
        "inputs": {name: f"{at}.npy" for at, name in enumerate(inputs)},
        "outputs": list(outputs),
    }
    plan = {
        "target": toolchain.partition(":")[2],
        "precision": recipe.get("precision"),
        "parts": [part],
    }
    (folder / "bundle.json").write_text(json.dumps(plan))
    np.savez(folder / "in.npz", **inputs)
    return is_right(
        run_outside(folder, toolchain, PEERS / "vendor_check.py", "."), outputs, toolchain
    )


def check_bundle(folder, inputs, outputs, toolchain):
    np.savez(folder / "in.npz", **inputs)
    return is_right(
        run_outside(folder, toolchain, "bundle/run.py", "in.npz", "out.npz"), outputs, toolchain
    )
