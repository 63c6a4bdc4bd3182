"""Writes the example models. Run it with the Python of tests/environment.yml."""

from __future__ import annotations

import sys
from collections.abc import Mapping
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

# A depthwise block that takes any number of frames.
ENCODER = """
<ir_version: 7, opset_import: ["" : 13], producer_name: "opgrid-example">
encoder (float[1, 4, 6, frames] features) => (float[1, 8, 6, frames] encoded) {
    [depthwise] a = Conv<kernel_shape=[3, 3], pads=[1, 1, 1, 1], group=4>(features, depthwise_w)
    [activate] b = Tanh(a)
    [pointwise] encoded = Conv<kernel_shape=[1, 1]>(b, pointwise_w)
}
"""
ENCODER_WEIGHTS = {"depthwise_w": (4, 1, 3, 3), "pointwise_w": (8, 4, 1, 1)}

CLASSIFIER = """
<ir_version: 7, opset_import: ["" : 13], producer_name: "opgrid-example">
classifier (float[1, 8] embedding) => (float[1, 3] scores) {
    [project] a = Gemm(embedding, project_w, project_b)
    [normalise] scores = Softmax<axis=1>(a)
}
"""
CLASSIFIER_WEIGHTS = {"project_w": (8, 3), "project_b": (3,)}


def make_model(text: str, shapes: Mapping[str, tuple[int, ...]]) -> onnx.ModelProto:
    model = parser.parse_model(text)
    # The legacy generator, because NumPy promises that its stream never changes.
    random = np.random.RandomState(0)
    for name, shape in shapes.items():
        weights = random.uniform(-0.4, 0.4, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weights, name))
    onnx.checker.check_model(model, full_check=True)
    return model


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    onnx.save(make_model(DENOISER, DENOISER_WEIGHTS), folder / "denoiser.onnx")
    onnx.save(make_model(ENCODER, ENCODER_WEIGHTS), folder / "encoder.onnx")
    onnx.save(make_model(CLASSIFIER, CLASSIFIER_WEIGHTS), folder / "classifier.onnx")
