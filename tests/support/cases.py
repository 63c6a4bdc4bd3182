"""Builds small models, shards them, and reads the cases back with ONNX's own tools."""

import json
from collections import Counter

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper, parser

onnxruntime.set_default_logger_severity(4)


def model_from(graph, opset=13, *, imports="", functions="", **weights):
    """`graph` is in ONNX's text syntax, and each keyword is an initializer."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}{imports}]>'
    model = parser.parse_model(f"{header} g {graph} {functions}")
    for name, array in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    return model


def floats(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def read_value(path, declared):
    message, convert = {
        "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
        "map_type": (onnx.MapProto, numpy_helper.to_dict),
    }[declared.WhichOneof("value")]
    return convert(message.FromString(path.read_bytes()))


def agree(actual, expected, rtol=1e-3):
    if expected is None or actual is None:
        return actual is expected
    if isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            agree(actual[key], value) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(agree, actual, expected))
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.shape != expected.shape:
        return False
    if expected.dtype.kind in "OUSbiu":
        return np.array_equal(actual, expected)
    if expected.dtype.itemsize == 2:
        rtol = max(rtol, 1e-2)
    actual, expected = actual.astype(np.complex128), expected.astype(np.complex128)
    largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    atol = max(rtol / 10 * largest, 1e-6)
    return np.allclose(actual, expected, rtol=rtol, atol=atol, equal_nan=True)


def run_on_runtime(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options).run(None, inputs)


class Folder:
    """A folder in ONNX's test layout."""

    def __init__(self, path, entry=None):
        self.path = path
        self.entry = entry
        self.model = onnx.load(path / "model.onnx", load_external_data=False)
        weights = {tensor.name for tensor in self.model.graph.initializer}
        self.fed = [info for info in self.model.graph.input if info.name not in weights]

    def file(self, stem, index):
        return self.path / "test_data_set_0" / f"{stem}_{index}.pb"

    @property
    def inputs(self):
        return {
            info.name: read_value(self.file("input", index), info.type)
            for index, info in enumerate(self.fed)
        }

    @property
    def outputs(self):
        return [
            read_value(self.file("output", index), info.type)
            for index, info in enumerate(self.model.graph.output)
            if self.file("output", index).exists()
        ]

    def reproduces(self):
        return agree(run_on_runtime(self.path / "model.onnx", self.inputs), self.outputs)


class Sharded:
    """Runs `opgrid shard`. A model is a path or a ModelProto."""

    def __init__(self, opgrid, *arguments, status=0):
        self.folder = opgrid.folder / f"cases{len(list(opgrid.folder.glob('cases*')))}"
        arguments = list(arguments)
        for index, argument in enumerate(arguments):
            if isinstance(argument, onnx.ModelProto):
                arguments[index] = opgrid.folder / f"model{index}.onnx"
                onnx.save(argument, arguments[index])
        done = opgrid.run("shard", *arguments, "-o", self.folder, status=status)
        self.stdout, self.stderr = done.stdout, done.stderr
        manifest = self.folder / "manifest.json"
        self.manifest = json.loads(manifest.read_text()) if manifest.exists() else None
        self.entries = {case["id"]: case for case in (self.manifest or {"cases": []})["cases"]}

    def model(self, name=None):
        (model,) = (each for each in self.manifest["models"] if name in (None, each["name"]))
        return model

    def open(self, case_id):
        return Folder(self.folder / case_id, self.entries[case_id])

    def cases(self, op=None):
        return [self.open(key) for key, case in self.entries.items() if op in (None, case["op"])]

    def case(self, op):
        (case,) = self.cases(op)
        return case

    def ops(self, name=None):
        """How many distinct cases each operator of a model has."""
        ids = {node.get("case") for node in self.model(name)["nodes"]} - {None}
        return Counter(self.entries[case_id]["op"] for case_id in ids)

    def skipped(self, name=None):
        nodes = self.model(name)["nodes"]
        return {node["op"]: node["skipped"] for node in nodes if "skipped" in node}

    def notes(self, name=None):
        return "\n".join(self.model(name)["notes"])


def side_by_side(nodes, opset):
    """A model of independent nodes, each given as (operator, inputs, attributes[, outputs]).

    An input is a shape, for a generated float tensor, an array, for a constant, or None.
    """
    graph = helper.make_graph([], "g", [], [])
    for index, (op, inputs, attributes, *rest) in enumerate(nodes):
        names = ["" if each is None else f"i{index}_{slot}" for slot, each in enumerate(inputs)]
        for name, each in zip(names, inputs, strict=True):
            if isinstance(each, tuple):
                graph.input.append(
                    helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, each)
                )
            elif each is not None:
                graph.initializer.append(numpy_helper.from_array(np.asarray(each), name))
        outputs = [f"o{index}_{slot}" for slot in range(rest[0] if rest else 1)]
        graph.node.append(helper.make_node(op, names, outputs, f"n{index}", **attributes))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
