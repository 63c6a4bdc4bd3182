"""A made-up accelerator's compiler, as picky as a test wants, that computes on ONNX Runtime."""

import os
import sys
import textwrap
from pathlib import Path

import onnx

from support.cases import model_from
from support.program import ROOT
from support.tools import write_recipe

ADAPTER = """
import os
import numpy as np
import onnx, onnxruntime
from opgrid_adapter import *

def int8(x):
    if x.dtype.kind != "f" or not x.any():
        return x
    step = np.abs(x[np.isfinite(x)]).max() / 127
    return (np.round(x / step) * step).astype(x.dtype)

def float16(x):
    return x.astype(np.float16).astype(x.dtype) if x.dtype.kind == "f" else x

class Adapter:
    def __init__(self, settings):
        onnxruntime.set_default_logger_severity(4)

    def run(self, case):
        model = onnx.load(case.model)
        nodes = model.graph.node
        ops = [node.op_type for node in nodes]
        opset = model.opset_import[0].version
        inputs, on_cpu, extras = dict(case.inputs), [], {{}}
{before}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        with case.stage("run", Exception):
            session = onnxruntime.InferenceSession(model.SerializeToString(), options)
            outputs = session.run(list(case.output_types), inputs)
{after}
        return Accepted("simulated", dict(zip(case.output_types, outputs)), on_cpu, **extras)

serve(Adapter)
"""

SCRIPT = ROOT / "worker/adapters/bundles/onnxruntime_convert.py"
NEEDS_A_CONV = "if 'Conv' not in ops: raise UnsupportedError('nothing to do', 'context')"
STOPS_AT_11 = "if opset > 11 or model.ir_version > 6: raise UnsupportedError('too new', 'version')"


def on_the_cpu(*ops):
    """For `before`."""
    return f"on_cpu += [OnCpu(n.name, n.op_type, 'no kernel') for n in nodes if n.op_type in {ops}]"


def write_npu(folder, *before, after="pass", name="tool", **keys):
    """Each of `before` may refuse or change `inputs`, and `after` may change `outputs`."""

    def block(*parts):
        return textwrap.indent("\n".join(map(textwrap.dedent, parts)), " " * 8)

    (folder / "npu.py").write_text(ADAPTER.format(before=block(*before), after=block(after)))
    return write_recipe(folder, name, adapter=[sys.executable, "{here}/npu.py"], **keys)


def write_bundling_npu(folder, *before, script=SCRIPT, **keys):
    environment = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    made = {"script": str(script), "suffix": ".onnx"}
    return write_npu(folder, *before, bundle=made, environment=environment, **keys)


def save_model(folder, graph, opset=11, name="model.onnx", **weights):
    model = graph if isinstance(graph, onnx.ModelProto) else model_from(graph, opset, **weights)
    onnx.save(model, folder / name)
    return folder / name
