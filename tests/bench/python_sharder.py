"""The yardstick: captures every tensor with ONNX Runtime and writes the same cases.

    python_sharder.py MODEL MANIFEST INPUTS.npz OUTPUT_FOLDER

It is told by opgrid's manifest which nodes are cases and which are folded, so it spends no time
finding that out. It takes models without subgraphs.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


def capture(model, inputs):
    known = {output.name for output in model.graph.output}
    for node in model.graph.node:
        model.graph.output.extend(
            onnx.ValueInfoProto(name=n) for n in set(node.output) - known if n
        )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    names = [output.name for output in session.get_outputs()]
    return {**inputs, **dict(zip(names, session.run(None, inputs), strict=True))}


def declare(name, value):
    if isinstance(value, list):
        element = helper.np_dtype_to_tensor_dtype(value[0].dtype)
        return helper.make_tensor_sequence_value_info(name, element, None)
    element = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_value_info(name, element, value.shape)


def write_case(folder, model, node, values, constants):
    reads = [name for name in dict.fromkeys(node.input) if name]
    fed = [name for name in reads if name not in constants]
    outputs = [name for name in node.output if name]
    graph = helper.make_graph(
        [node],
        "case",
        [declare(name, values[name]) for name in fed],
        [declare(name, values[name]) for name in outputs],
        [numpy_helper.from_array(values[name], name) for name in reads if name in constants],
    )
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    onnx.save(helper.make_model(graph, opset_imports=model.opset_import), folder / "model.onnx")
    for stem, names in [("input", fed), ("output", outputs)]:
        for index, name in enumerate(names):
            value = values[name]
            convert = numpy_helper.from_list if isinstance(value, list) else numpy_helper.from_array
            (data / f"{stem}_{index}.pb").write_bytes(convert(value, name).SerializeToString())


def main(model_file, manifest_file, inputs_file, output):
    model = onnx.load(model_file)
    (described,) = json.loads(Path(manifest_file).read_text())["models"]
    values = capture(model, dict(np.load(inputs_file)))
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    values.update(weights)
    constants = set(weights)
    for node, fate in zip(model.graph.node, described["nodes"], strict=True):
        if "folded" in fate:
            constants.update(node.output)
        elif not Path(output, fate["case"]).exists():
            write_case(Path(output, fate["case"]), model, node, values, constants)


if __name__ == "__main__":
    main(*sys.argv[1:])
