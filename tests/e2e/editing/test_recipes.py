"""Runs the commands of the manual's recipes, as they are written there."""

import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import onnx

from support.cases import floats, model_from, run_on_runtime
from support.editing import CHAIN, X, as_file, assert_gives, names, ops
from support.program import ROOT
from support.tools import write_recipe

# The first rknn-toolkit is not on any package index, so this fails as its logs show it to.
RKNN = """
import onnx

class RKNN:
    def load_onnx(self, model):
        graph = onnx.load(model).graph
        used = {name for node in graph.node for name in node.input} | {o.name for o in graph.output}
        for node in graph.node:
            if node.op_type == "Split" and node.output[0] not in used:
                print("E AttributeError: 'NoneType' object has no attribute 'shape'")
                return -1
        return 0

    def __init__(self, **options): pass
    def __getattr__(self, name): return lambda *arguments, **options: 0
"""
COMPILER = """
import sys, onnx

writers = {node.output[0]: node for node in onnx.load(sys.argv[1]).graph.node}
for node in writers.values():
    for op, slot in zip("Div Sqrt Add ReduceMean Pow Sub".split(), (1, 0, 0, 0, 0, 1)):
        node = writers.get(node.input[slot]) if node and node.op_type == op else None
    if node and node.op_type == "ReduceMean":
        sys.exit("error: the fused LayerNorm is broken")
"""
NORM = ["ReduceMean", "Sub", "Pow", "ReduceMean", "Add", "Sqrt", "Div"]


def commands(heading):
    manual = (ROOT / "docs" / "editing.md").read_text()
    block = re.search(rf"### {heading}\n.*?```sh\n(.*?)```", manual, re.DOTALL)[1]
    return [shlex.split(line)[1:] for line in block.splitlines()]


def test_a_bare_attribute_error_from_rknn(opgrid):
    (opgrid.folder / "rknn").mkdir()
    (opgrid.folder / "rknn" / "api.py").write_text(RKNN)
    opgrid.environment["PYTHONPATH"] = str(opgrid.folder)
    opgrid.environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    graph = """(float[1, 8, 4, 6] x) => (float[1, 2, 4, 6] y) {
        [split] unused, half = Split<axis = 1>(x)
        [conv] y = Conv(half, w)
    }"""
    model = model_from(graph, 11, w=floats(2, 4, 1, 1))
    as_file(opgrid, model, "yolo.onnx")
    submit, inspect, fix = commands("A bare AttributeError from RKNN")

    report = opgrid.submit(*submit[1:], "--no-reduce", status=1).report
    verdicts = {case["op"]: case["results"][submit[-1]]["verdict"] for case in report["cases"]}
    assert verdicts == {"Split": "crash", "Conv": "pass"}
    assert re.search(r"out0 .* unused\n.*out1 .* to Conv", opgrid.run(*inspect, status=0).stdout)
    opgrid.run(*fix, status=0)
    fixed = opgrid.folder / "fixed.onnx"
    assert ops(onnx.load(fixed).graph) == ["Slice", "Conv"]
    inputs = {"x": floats(1, 8, 4, 6)}
    assert_gives(fixed, inputs, *run_on_runtime(model, inputs))


def test_a_faulty_fused_layer(opgrid):
    graph = """(float[2, 3] x) => (float[2, 3] y) {
        t = Tanh(x)
        mean = ReduceMean<axes = [-1]>(t)
        centred = Sub(t, mean)
        squares = Pow(centred, two)
        variance = ReduceMean<axes = [-1]>(squares)
        padded = Add(variance, epsilon)
        deviation = Sqrt(padded)
        ["/norm1/Div"] normal = Div(centred, deviation)
        ["/head/Div"] y = Div(normal, two)
    }"""
    model = model_from(graph, two=np.float32(2), epsilon=np.float32(1e-5))
    as_file(opgrid, model, "encoder.onnx")
    (opgrid.folder / "compiler.py").write_text(COMPILER)
    command = [sys.executable, "{here}/compiler.py", "{model}"]
    write_recipe(opgrid.folder, "compiler", command=command)
    before, edit, after = commands("A faulty fused layer")

    report = opgrid.submit(*before[1:], status=1).report
    assert {case["results"]["compiler@1"]["verdict"] for case in report["cases"]} == {"pass"}
    assert report["models"][0]["results"]["compiler@1"]["culprit"]["ops"] == NORM
    assert "bit for bit" in opgrid.run(*edit, status=0).stdout
    unfused = opgrid.folder / "unfused.onnx"
    assert ops(onnx.load(unfused).graph) == ["Tanh", *NORM[:-1], "Mul", "Div", "Div"]
    assert_gives(unfused, {"x": X}, *run_on_runtime(model, {"x": X}))
    opgrid.run(*after, status=0)


def test_three_models_as_one(opgrid):
    models = {
        name: model_from(CHAIN, w=floats(3, seed=len(name))) for name in ("left", "middle", "right")
    }
    for name, model in models.items():
        as_file(opgrid, model, f"{name}.onnx")
    merge, inspect = commands("Three models as one")

    opgrid.run(*merge, status=0)
    assert "checker accepts it" in opgrid.run(*inspect, status=0).stdout
    merged = opgrid.folder / "all.onnx"
    assert names(onnx.load(merged).graph.initializer) == ["left/w", "middle/w", "right/w"]
    assert_gives(merged, {"x": X}, sum(run_on_runtime(m, {"x": X})[0] for m in models.values()))
