"""Writes the example models and photos. Run it with the Python of tests/environment.yml."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser
from PIL import Image, ImageDraw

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

# Finds red, green and blue boxes. Its output is laid out as YOLOv8's: a box, then a score for each.
DETECTOR = """
<ir_version: 7, opset_import: ["" : 13], producer_name: "opgrid-example">
detector (float[1, 3, 640, 640] image) => (float[1, 7, 256] detections) {
    [shrink] small = AveragePool<kernel_shape=[5, 5], strides=[5, 5]>(image)
    [colours] a = Conv<kernel_shape=[8, 8], strides=[8, 8]>(small, colours_w, colours_b)
    [colours_relu] b = Relu(a)
    [box_head] c = Conv<kernel_shape=[5, 5], pads=[2, 2, 2, 2]>(b, box_w)
    [box_limit] d = Tanh(c)
    [box_scale] e = Mul(d, reach)
    [box_grid] boxes = Add(e, grid)
    [score_head] f = Conv<kernel_shape=[3, 3], pads=[1, 1, 1, 1]>(b, score_w, score_b)
    [score_limit] scores = Sigmoid(f)
    [join] g = Concat<axis=1>(boxes, scores)
    [flatten] detections = Reshape(g, rows)
}
"""


def make_detector() -> onnx.ModelProto:
    """Its weights are worked out, and not trained."""
    # Each colour, less the other two, as the mean of a cell.
    excess = 1.5 * np.eye(3) - 0.5
    box = np.zeros((4, 3, 5, 5))
    box[0], box[1] = np.meshgrid(*[np.arange(-2, 3) / 15] * 2)
    centres = np.meshgrid(*[40 * np.arange(16) + 20] * 2)
    weights = {
        "colours_w": excess[:, :, None, None] * np.ones((8, 8)) / 64,
        "colours_b": np.full(3, -0.1),
        "box_w": box,
        "reach": np.array(100),
        "grid": np.stack([*centres, np.full((16, 16), 160), np.full((16, 16), 213)])[None],
        "score_w": 1.5 * np.eye(3)[:, :, None, None] * np.ones((3, 3)),
        "score_b": np.full(3, -6.7),
    }
    model = parser.parse_model(DETECTOR)
    tensors = {name: array.astype(np.float32) for name, array in weights.items()}
    for name, array in {**tensors, "rows": np.array([1, 7, 256])}.items():
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.checker.check_model(model, full_check=True)
    return model


def make_photo(seed: int) -> Image.Image:
    """Two boxes on a grey floor."""
    random = np.random.RandomState(seed)
    photo = Image.new("RGB", (160, 120), tuple(random.randint(90, 150) + random.randint(0, 12, 3)))
    for left in random.randint(8, 32, 2) + np.array([0, 80]):
        top = random.randint(8, 72)
        colour = random.randint(20, 60, 3) + 180 * np.eye(3, dtype=int)[random.randint(3)]
        ImageDraw.Draw(photo).rectangle((left, top, left + 39, top + 39), tuple(colour))
    return photo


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
    (folder / "boxes/photos").mkdir(parents=True, exist_ok=True)
    onnx.save(make_detector(), folder / "boxes/detector.onnx")
    for number in range(12):
        make_photo(number).save(folder / f"boxes/photos/{number:02}.jpg")
