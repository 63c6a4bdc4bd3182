"""Plants a loss of precision in a model. Each fault leaves its float32 outputs as they were.

A fault's nodes and tensors have names that begin with MARK.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

MARK = "planted"


class Planter:
    """Puts nodes between a Conv's activation, which has `channels` channels, and its readers."""

    def __init__(self, model, tensor, shape, largest):
        self.model, self.tensor, self.shape, self.largest = model, tensor, shape, largest
        self.channels, self.nodes = shape[1], []

    def add(self, op, *inputs, **attributes):
        name = f"{MARK}_{op}{len(self.nodes)}"
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(op, names, [name], name, **attributes))
        return name

    def constant(self, array):
        name = f"{MARK}_constant{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(np.float32(array), name))
        return name

    def scale(self, x, gains):
        """By a Conv, which no tool folds away."""
        return self.add("Conv", x, np.diag(gains)[:, :, None, None], kernel_shape=[1, 1])

    def finish(self, output):
        graph = self.model.graph
        for node in graph.node:
            node.input[:] = [output if name == self.tensor else name for name in node.input]
        after = next(at for at, node in enumerate(graph.node) if self.tensor in node.output) + 1
        for node in reversed(self.nodes):
            graph.node.insert(after, node)
        onnx.checker.check_model(self.model)


def wide_channel(at, random, x):
    gains = np.ones(at.channels)
    gains[x.max((0, 2, 3)).argmax()] = 2.0 ** random.integers(7, 11)
    return at.scale(at.add("Relu", at.scale(at.tensor, gains)), 1 / gains)


def joined_scales(at, random, _):
    gain, same = 2.0 ** random.integers(8, 12), np.eye(at.channels)
    # A square has too few steps for small values, so the result rests on the narrow half.
    wide = at.add("Mul", at.add("Mul", at.tensor, at.tensor), gain / at.largest)
    both = at.add("Concat", wide, at.tensor, axis=1)
    weights = np.concatenate([same * 1e-6 / gain, same], 1)[:, :, None, None]
    return at.add("Conv", both, weights, kernel_shape=[1, 1])


def mask(at, random, _):
    """Logarithms of a Softmax over a value and 0 give the value back. A third score is masked."""
    hidden = np.float32([0, 0, -(10.0 ** random.integers(4, 10))])
    small = at.add(
        "Mul", at.add("Unsqueeze", at.tensor, axes=[4]), np.float32([2, 0, 2]) / at.largest
    )
    shares = at.add("Softmax", at.add("Add", small, hidden), axis=4)
    difference = at.add(
        "MatMul",
        at.add("Log", at.add("Add", shares, np.float32([0, 0, 1]))),
        np.float32([[1], [-1], [0]]) * at.largest / 2,
    )
    return at.add("Squeeze", difference, axes=[4])


def overflow(at, random, _):
    gains = np.full(at.channels, 2.0 ** random.integers(18, 22) / at.largest)
    half = at.scale(at.tensor, np.sqrt(gains))
    large = at.add("Relu", at.scale(at.add("Relu", half), np.sqrt(gains)))
    return at.scale(at.add("Relu", at.scale(large, 1 / np.sqrt(gains))), 1 / np.sqrt(gains))


def sum_of_squares(at, random, _):
    def norm(x):
        # RKNN's simulator computes a ReduceL2 over channels with more bits.
        return at.add("Sqrt", at.add("ReduceSum", at.add("Mul", x, x), axes=[1]))

    gain = 2.0 ** random.integers(10, 13) / at.largest
    large = at.add("Mul", at.tensor, gain)
    length = at.add("Add", norm(large), 1)
    own = at.add("Add", norm(at.tensor), 1 / gain)
    return at.add("Mul", at.add("Div", large, length), own)


#: Each with the precision that it ruins.
KINDS = {
    "wide channel": (wide_channel, "int8"),
    "joined scales": (joined_scales, "int8"),
    "mask": (mask, "int8"),
    "overflow": (overflow, "float16"),
    "sum of squares": (sum_of_squares, "float16"),
}


def plant(model, kind, tensor, values, random):
    """`values` are the tensor's, on a real input."""
    planter = Planter(model, tensor, values.shape, float(values.max()))
    planter.finish(KINDS[kind][0](planter, random, values))
