"""An adapter that speaks the line protocol of release 0.1.0 itself, and imports nothing of ours."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator


def answer(request, **fields):
    print(f"opgrid:{request['id']} {json.dumps(fields)}", flush=True)


def greet(hello):
    expected = {"type": "hello", "protocol": 1, "version": "1", "target": "chip", "variant": "fast"}
    if any(hello[key] != value for key, value in expected.items()):
        return {"error": f"unexpected hello: {hello}"}
    return {}


def run(request, options):
    assert request["type"] == "run"
    folder = Path(request["folder"])
    answer(request, stage="import")
    model = onnx.load(folder / request["model"])
    ops = [node.op_type for node in model.graph.node]
    if "Floor" in ops:
        return {"verdict": "inconclusive", "message": "the binding cannot pass Floor"}

    answer(request, stage="compile")
    print("compiling", *ops)
    if "Exp" in ops:
        return {"verdict": "crash", "message": "the compiler died", "contained": True}
    for op in set(ops) & set(options["refused"]):
        return {"verdict": "unsupported", "message": f"{op} is not supported"}

    answer(request, stage="run")
    inputs = {
        each["name"]: np.fromfile(folder / each["file"], each["dtype"]).reshape(each["shape"])
        for each in request["inputs"]
    }
    outputs = []
    for index, each in enumerate(request["outputs"]):
        (value,) = ReferenceEvaluator(model).run([each["name"]], inputs)
        value = (value + (options["wrong"] in ops)).astype(each["dtype"])
        value.tofile(folder / (file := f"result_{index}.bin"))
        tensor = {"dtype": each["dtype"], "shape": value.shape, "file": file}
        outputs.append({"name": each["name"], **tensor})
    on_cpu = [
        {"node": node.name, "op": node.op_type, "reason": "no kernel"}
        for node in model.graph.node
        if node.op_type == "Abs"
    ]
    return {"verdict": "pass", "evidence": "simulated", "outputs": outputs, "on_cpu": on_cpu}


hello = json.loads(sys.stdin.readline())
answer(hello, **greet(hello))
for request in map(json.loads, sys.stdin):
    answer(request, **run(request, hello["options"]))
