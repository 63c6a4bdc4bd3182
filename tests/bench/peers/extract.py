"""Cuts nodes out of a model as the usual script does: MODEL FOLDER INDEX..."""

import contextlib
import sys

import onnx

source, folder, *indices = sys.argv[1:]
graph = onnx.load(source).graph
weights = {tensor.name for tensor in graph.initializer}
for index in indices:
    node = graph.node[int(index)]
    fed = [name for name in node.input if name and name not in weights]
    # It fails where shapes cannot be inferred. The case is run all the same.
    with contextlib.suppress(Exception):
        onnx.utils.extract_model(source, f"{folder}/{index}.onnx", fed, list(node.output))
