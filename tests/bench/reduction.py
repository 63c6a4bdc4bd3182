"""Times reduction against `polygraphy debug reduce`. docs/benchmarks.md has the method."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from measuring import python_of
from onnx import helper, numpy_helper

from support.program import FAULT_MODELS, PROGRAM, TEST_MODELS

RUNTIME, OPENCV = "onnxruntime@1.26.0", "opencv@4.13.0"
# All of the OpenCV faults are in its importer. A shell turns a signal into words to match.
IMPORT = "import cv2; cv2.dnn.readNetFromONNX('polygraphy_debug.onnx')"


class Fault(NamedTuple):
    model: Path
    toolchain: str
    # What a failing import prints. Empty for wrong values.
    says: str = ""
    shape: tuple[str, str] | None = None


def bury_pad_and_pool(path, blocks=40):
    """Residual blocks, with the pair that ONNX Runtime fuses wrongly two thirds of the way down."""
    rng, nodes, weights, x = np.random.default_rng(0), [], [], "x"
    for at in range(blocks):
        kernel = rng.normal(0, 0.02, (16, 16, 3, 3)).astype(np.float32)
        weights.append(numpy_helper.from_array(kernel, f"w{at}"))
        nodes += [
            helper.make_node("Conv", [x, f"w{at}"], [f"c{at}"], f"conv{at}", pads=[1] * 4),
            helper.make_node("Tanh", [f"c{at}"], [f"t{at}"], f"tanh{at}"),
            helper.make_node("Add", [x, f"t{at}"], [x := f"a{at}"], f"add{at}"),
        ]
        if at == blocks * 2 // 3:
            weights.append(numpy_helper.from_array(np.array([0, 0, 1, 1] * 2), "pads"))
            nodes += [
                helper.make_node("Pad", [x, "pads"], ["padded"], "pad"),
                helper.make_node("MaxPool", ["padded"], [x := "pool"], "pool", kernel_shape=[3, 3]),
            ]
    ends = [[helper.make_tensor_value_info(name, 1, [1, 16, 32, 32])] for name in ("x", x)]
    graph = helper.make_graph(nodes, "buried", *ends, weights)
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def list_faults(folder, scratch):
    models = folder / "models"
    return {
        "pad-maxpool": Fault(FAULT_MODELS / "ort-pad-maxpool-fusion-wrong.onnx", RUNTIME),
        "buried": Fault(bury_pad_and_pool(scratch / "buried.onnx"), RUNTIME),
        "magika": Fault(models / "magika.onnx", OPENCV, "status 139", ("bytes", "1,2048")),
        "yunet_dyn": Fault(
            models / "yunet_dyn.onnx", OPENCV, "!isDynamicShape", ("input", "1,3,160,192")
        ),
        "ppocr_rec": Fault(models / "ppocr_rec.onnx", OPENCV, "_numAxes ==", ("x", "1,3,32,100")),
    }


def timed(command, folder, status=0, **environment):
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return time.perf_counter() - start


def run_opgrid(fault, folder):
    """The times of a submit without and with reduction, each from an empty cache; the nodes."""
    command = [PROGRAM, "submit", fault.model, "-t", fault.toolchain]
    command += ["--shape", "=".join(fault.shape)] if fault.shape else []
    plain = timed([*command, "--no-reduce"], folder, 1, OPGRID_HOME=str(folder / "plain"))
    full = timed([*command, "--json", "report.json"], folder, 1, OPGRID_HOME=str(folder / "full"))
    (model,) = json.loads((folder / "report.json").read_text())["models"]
    return plain, full, len(model["results"][fault.toolchain]["culprit"]["ops"])


def run_polygraphy(fault, folder):
    """Bisects, then refines linearly. Saving golden values beforehand is not timed."""
    tool = Path(sys.executable).with_name("polygraphy")
    if fault.says:
        # Freezing the shapes first, as its manual prefers, would cure these faults.
        options = ["--fail-regex", fault.says, "--check", "sh", "-c"]
        options.append(f'{python_of(OPENCV)} -c "{IMPORT}" || echo status $?')
        shapes = ["--model-input-shapes", "{}:[{}]".format(*fault.shape)]
    else:
        save = ["--save-inputs", "in.json", "--onnx-outputs", "mark", "all"]
        timed([tool, "run", fault.model, "--onnxrt", *save, "--save-outputs", "gold.json"], folder)
        timed([tool, "data", "merge", "in.json", "gold.json", "-o", "layers.json"], folder)
        options = ["--load-inputs", "layers.json", "--check", tool, "run", "polygraphy_debug.onnx"]
        options += ["--onnxrt", "--load-inputs", "layers.json", "--load-outputs", "gold.json"]
        options += ["--rtol", "1e-3", "--atol", "1e-4"]
        shapes = []

    model, seconds = fault.model, 0
    for mode in ("bisect", "linear"):
        reduced = folder / f"{mode}.onnx"
        command = [tool, "debug", "reduce", model, "-o", reduced, "--mode", mode]
        seconds += timed([*command, *(shapes if model == fault.model else []), *options], folder)
        model = reduced if reduced.exists() else model
    return seconds, len(onnx.load(model).graph.node)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", help="all, unless some are named")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| Fault | Nodes | Reduction / Polygraphy, s | Whole submit, s | Nodes left |")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        faults = list_faults(TEST_MODELS, scratch)
        for label in options.faults or faults:
            fault, runs = faults[label], []
            timed([PROGRAM, "toolchains", "install", fault.toolchain], scratch)
            for _ in range(options.runs):
                folder = Path(tempfile.mkdtemp(dir=scratch))
                runs.append((*run_opgrid(fault, folder), *run_polygraphy(fault, folder)))
            plain, full, our_nodes, theirs, their_nodes = map(min, zip(*runs, strict=True))
            ours = full - plain
            print(
                f"| {label} | {len(onnx.load(fault.model).graph.node)} "
                f"| {ours:.1f} / {theirs:.1f} = {ours / theirs:.2f} | {full:.1f} "
                f"| {our_nodes} / {their_nodes} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
