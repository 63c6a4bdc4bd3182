"""Runs `opgrid fix`, and checks its models without opgrid."""

import json
import re

import numpy as np
import onnx

from support.cases import agree, run_on_runtime


def _fix_into(opgrid, flag, name, model, toolchain, options, status):
    report, output = opgrid.folder / "fix.json", opgrid.folder / name
    arguments = (model, "-t", toolchain, flag, output, "--json", report, *options)
    done = opgrid.run("fix", *arguments, status=status)
    done.report, done.output = json.loads(report.read_text()), output
    return done


def fix(opgrid, model, toolchain, *options, status):
    """Returns the finished process, with the JSON as its `report` and OUT as its `output`."""
    return _fix_into(opgrid, "-o", "fixed.onnx", model, toolchain, options, status)


def bundle(opgrid, model, toolchain, *options, status):
    """As `fix`, with the bundle's folder as its `output`."""
    return _fix_into(opgrid, "--bundle", "bundle", model, toolchain, options, status)


def run_bundle(opgrid, toolchain, folder, inputs):
    np.savez(opgrid.folder / "in.npz", **inputs)
    command = ("python", folder / "run.py", "in.npz", "out.npz")
    opgrid.run("toolchains", "exec", toolchain, "--", *command, status=0)
    return dict(np.load(opgrid.folder / "out.npz"))


def list_rewrites(opgrid):
    refusal = opgrid.run("fix", "model.onnx", "-t", "any", "--without", "?", status=2).stderr
    return re.search(r"\{(.*)\}", refusal)[1].split(",")


def only_with(opgrid, *rewrites):
    """The flags that forbid every other rewrite."""
    return [f"--without={name}" for name in list_rewrites(opgrid) if name not in rewrites]


def rewrites_of(done):
    return [change["rewrite"] for change in done.report["changes"]]


def ops_of(path):
    return [node.op_type for node in onnx.load(path).graph.node]


def assert_same(original, fixed, **given):
    """On inputs that opgrid never saw. Each keyword is an input's shape, or its array."""
    before, after = onnx.load(original), onnx.load(fixed)
    onnx.checker.check_model(after, full_check=True)
    for side in ("input", "output"):
        names = [[each.name for each in getattr(model.graph, side)] for model in (before, after)]
        assert names[0] == names[1]
    random = np.random.default_rng(7)
    inputs = {}
    for declared in before.graph.input:
        shape = given.get(declared.name)
        if shape is None:
            shape = [size.dim_value for size in declared.type.tensor_type.shape.dim]
        is_array = isinstance(shape, np.ndarray)
        inputs[declared.name] = shape if is_array else random.uniform(-1, 1, shape).astype("f")
    assert agree(run_on_runtime(fixed, inputs), run_on_runtime(original, inputs))
    return inputs
