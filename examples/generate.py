"""Writes the example models. Run it with the Python of tests/environment.yml."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

# A small streaming denoiser with untrained weights, exported as PyTorch would.
DENOISER = """
<ir_version: 6, opset_import: ["" : 11], producer_name: "opgrid-example">
denoiser (float[1, 1, 16, 32] spectrum) => (float[1, 1, 16, 32] cleaned) {
    [encode] a = Conv<kernel_shape=[3, 3], pads=[1, 1, 1, 1]>(spectrum, encode_w, encode_b)
    [encode_relu] b = Relu(a)
    [squeeze] c = Conv<kernel_shape=[1, 3], pads=[0, 1, 0, 1], strides=[1, 2]>(b, squeeze_w)
    [squeeze_tanh] d = Tanh(c)
    [context] e = ConvTranspose<kernel_shape=[3, 3], pads=[2, 1, 2, 1], dilations=[2, 1]>(
        d, context_w)
    [residual] f = Add(d, e)
    [expand] g = ConvTranspose<kernel_shape=[1, 2], strides=[1, 2]>(f, expand_w)
    [mask] h = Sigmoid(g)
    [apply] cleaned = Mul(spectrum, h)
}
"""
DENOISER_WEIGHTS = {
    "encode_w": (8, 1, 3, 3),
    "encode_b": (8,),
    "squeeze_w": (8, 8, 1, 3),
    "context_w": (8, 8, 3, 3),
    "expand_w": (8, 1, 1, 2),
}


def make_denoiser() -> onnx.ModelProto:
    model = parser.parse_model(DENOISER)
    # The legacy generator, because NumPy promises that its stream never changes.
    random = np.random.RandomState(0)
    for name, shape in DENOISER_WEIGHTS.items():
        weights = random.uniform(-0.4, 0.4, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weights, name))
    onnx.checker.check_model(model, full_check=True)
    return model


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    onnx.save(make_denoiser(), folder / "denoiser.onnx")
