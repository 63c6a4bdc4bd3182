"""Runs `opgrid fix` on a farm that stays up, and checks each cure without opgrid."""

import contextlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import yaml

from support.farm import Farm
from support.program import ROOT, Opgrid

PEERS = Path(__file__).parent / "peers"
FAILURES = ("unsupported", "mismatch", "crash", "timeout", "fallback")
# A fix that takes longer is cancelled, and so cures nothing.
MOST_SECONDS = 600
# The relative error up to which a check agrees.
ALLOWED = {"float32": 1e-3, "float16": 0.02, "int8": 0.2}
# Rows of RKNN's and of Horizon's layer table. The tools add those of LAYOUT to any model.
ON_CPU = re.compile(r"^D RKNN: \S+ +\d+ +(\w+) +\w+ +CPU |^\S+ +CPU +-- +(\w+)", re.MULTILINE)
LAYOUT = {"InputOperator", "OutputOperator", "Reshape", "Transpose", "Cast"}


@contextlib.contextmanager
def start_farm(folder, *toolchains):
    farm = Farm(folder)
    try:
        farm.start_redis("--appendonly", "no")
        farm.start_coordinator()
        farm.start_worker(*(f"--toolchain={each}" for each in toolchains))
        yield farm
    finally:
        farm.stop()


def write_inputs(folder, inputs):
    """The flags that name them."""
    for at, array in enumerate(inputs.values()):
        np.save(folder / f"{at}.npy", array)
    return [f"--input={name}={at}.npy" for at, name in enumerate(inputs)]


def judge_whole(folder, model, inputs, toolchain, farm):
    """The whole model's verdict. It takes one compile, where `fix` runs every case too."""
    flags = ("--only", "models", "--no-reduce", "--server", farm.address)
    done = Opgrid(folder).submit(model, "-t", toolchain, *flags, *write_inputs(folder, inputs))
    return done.report["models"][0]["results"][toolchain]["verdict"]


def run_fix(folder, model, inputs, toolchain, farm, *options, bundle=False, seconds=MOST_SECONDS):
    """The outcome as JSON. A drop-in is folder/fixed.onnx, and a bundle folder/bundle."""
    flags = ["--bundle", "bundle"] if bundle else ["-o", "fixed.onnx"]
    flags += write_inputs(folder, inputs)
    server = ("--server", farm.address)
    arguments = (model, "-t", toolchain, "--json", "fix.json", *server, *flags, *options)
    (folder / "fix.json").unlink(missing_ok=True)
    with Opgrid(folder).start("fix", *arguments, stderr=subprocess.STDOUT) as process:
        try:
            said = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired as expired:
            run = re.search(r"submitted run (\w+)", expired.output.decode())[1]
            Opgrid(folder).run("cancel", run, *server)
            (folder / "fix.txt").write_text(process.communicate()[0])
            return {"state": "too_slow", "before": None, "changes": []}
    (folder / "fix.txt").write_text(said)
    if not (folder / "fix.json").exists():
        return {"state": "refused", "before": None, "changes": []}
    return json.loads((folder / "fix.json").read_text())


def name_failure(outcome):
    """How it ended, unless it is fixed. Only a model that is known to fail counts for a rate."""
    if outcome["state"] == "not_needed":
        return "works"
    if outcome["before"] and outcome["before"]["verdict"] not in FAILURES:
        return "unjudged"
    return None if outcome["state"] == "fixed" else "remains"


def recipe_of(toolchain):
    name = toolchain.partition(":")[0].replace("@", "-")
    return yaml.safe_load((ROOT / f"deploy/toolchains/{name}.yaml").read_text())


def error_of(got, want):
    """Of the worst output. NaNs and infinities must be in the same places."""
    errors = []
    for actual, expected in zip(got, want, strict=True):
        if actual.squeeze().shape != expected.squeeze().shape:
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


def is_right(got, outputs, toolchain, noise):
    allowed = max(ALLOWED[recipe_of(toolchain).get("precision", "float32")], 2 * noise)
    return got is not None and bool(error_of(got, outputs.values()) <= allowed)


def widen_scalars(inputs, model):
    """Where the model's file asks for the shape [1]."""
    declared = onnx.load(model, load_external_data=False).graph.input
    with_axes = {each.name for each in declared if each.type.tensor_type.shape.dim}
    return {name: np.atleast_1d(x) if name in with_axes else x for name, x in inputs.items()}


def check_drop_in(folder, inputs, outputs, toolchain, noise=0):
    """Whether the vendor's own API gives `outputs` for folder/fixed.onnx."""
    recipe = recipe_of(toolchain)
    script = recipe["bundle"]["script"].format(adapters=ROOT / "worker/adapters")
    shutil.copy(script, folder / "convert.py")
    for module in recipe["bundle"].get("modules", []):
        shutil.copy(module.format(adapters=ROOT / "worker/adapters"), folder)
    part = {
        "model": "fixed.onnx",
        "compiled": "compiled" + recipe["bundle"]["suffix"],
        "options": {},
        "inputs": {name: f"{at}.npy" for at, name in enumerate(inputs)},
        "outputs": list(outputs),
    }
    part["calibration"] = [part["inputs"]]
    plan = {
        "target": toolchain.partition(":")[2],
        "precision": recipe.get("precision"),
        "parts": [part],
    }
    (folder / "bundle.json").write_text(json.dumps(plan))
    np.savez(folder / "in.npz", **widen_scalars(inputs, folder / "fixed.onnx"))
    return is_right(
        run_outside(folder, toolchain, PEERS / "vendor_check.py", "."), outputs, toolchain, noise
    )


def list_on_cpu(folder):
    """The operators that the tool's own table had on the CPU, in the last check."""
    rows = ON_CPU.findall((folder / "check.txt").read_text())
    return {"".join(row) for row in rows} - LAYOUT


def check_bundle(folder, inputs, outputs, toolchain, noise):
    np.savez(folder / "in.npz", **inputs)
    return is_right(
        run_outside(folder, toolchain, "bundle/run.py", "in.npz", "out.npz"),
        outputs,
        toolchain,
        noise,
    )
