"""What the public models are for, so that their outputs can be judged without opgrid.

Each task makes a model's inputs from a photo, and says how far two sets of outputs agree on it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

# A box this near its model's threshold may fall on either side of it.
MARGIN = 0.05


def pixels(photo, width, height):
    """RGB from 0 to 255, as [1, 3, height, width]."""
    image = Image.open(photo).convert("RGB").resize((width, height))
    return np.asarray(image, np.float32).transpose(2, 0, 1)[None]


def letterboxed(photo, size):
    image = Image.open(photo).convert("RGB")
    image.thumbnail((size, size))
    canvas = Image.new("RGB", (size, size), (114, 114, 114))
    canvas.paste(image, ((size - image.width) // 2, (size - image.height) // 2))
    return np.asarray(canvas, np.float32).transpose(2, 0, 1)[None]


def corners(centres, sizes):
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], -1)


def overlap(box, boxes):
    sides = np.minimum(box[2:], boxes[:, 2:]) - np.maximum(box[:2], boxes[:, :2])
    both = sides.clip(0).prod(-1)
    areas = (box[2:] - box[:2]).prod() + (boxes[:, 2:] - boxes[:, :2]).prod(-1)
    return both / np.maximum(areas - both, 1e-9)


def detect(boxes, scores, classes, threshold):
    """The indices that non-maximum suppression keeps."""
    waiting = np.argsort(-scores)[: min((scores > threshold).sum(), 1000)]
    kept = []
    while len(waiting):
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        is_same = (overlap(boxes[best], boxes[waiting]) > 0.45) & (
            classes[waiting] == classes[best]
        )
        waiting = waiting[~is_same]
    return kept


def same_boxes(decode, threshold):
    """The share of either side's boxes that the other side has too, in the same class."""

    def found_in(one, other):
        boxes, scores, classes = other
        return [
            (
                overlap(one[0][at], boxes[(scores > threshold - MARGIN) & (classes == one[2][at])])
                > 0.5
            ).any()
            for at in detect(*one, threshold + MARGIN)
        ]

    def agreement(want, got):
        wanted = found_in(decode(want), decode(got))
        return np.mean(wanted + found_in(decode(got), decode(want))) if wanted else None

    return agreement


def yolo_boxes(outputs):
    rows = outputs["output0"][0]
    return (
        corners(rows[:, :2], rows[:, 2:4]),
        rows[:, 4] * rows[:, 5:].max(1),
        rows[:, 5:].argmax(1),
    )


def cells(side):
    return np.stack(np.meshgrid(np.arange(side), np.arange(side)), -1).reshape(-1, 2)


def fastestdet_boxes(outputs):
    rows = outputs["758"][0].reshape(85, -1).T
    centres = (cells(22) + np.tanh(rows[:, 1:3])) / 22
    scores = rows[:, 0].clip(0) ** 0.6 * rows[:, 5:].max(1).clip(0) ** 0.4
    return corners(centres, 1 / (1 + np.exp(-rows[:, 3:5]))), scores, rows[:, 5:].argmax(1)


def ultraface_boxes(outputs):
    scores = outputs["scores"][0, :, 1]
    return outputs["boxes"][0], scores, np.zeros(len(scores))


def yunet_boxes(outputs):
    boxes, scores = [], []
    for stride in (8, 16, 32):
        box, kind, presence = (outputs[f"{name}_{stride}"][0] for name in ("bbox", "cls", "obj"))
        boxes.append(stride * corners(cells(320 // stride) + box[:, :2], np.exp(box[:, 2:])))
        scores.append(np.sqrt((kind * presence).clip(0)).ravel())
    scores = np.concatenate(scores)
    return np.concatenate(boxes), scores, np.zeros(len(scores))


def same_pixels(want, got):
    """Of those that either side takes for an object."""
    ours, theirs = (each["ResizeBilinear_3"].argmax(-1) for each in (want, got))
    return (ours == theirs)[(ours > 0) | (theirs > 0)].mean() if (ours > 0).mean() > 0.02 else None


def same_top_class(want, got):
    """1 for the same class. For another, how likely the reference finds it, beside its own."""
    (ours,), (theirs,) = want.values(), got.values()
    return float(ours.ravel()[theirs.argmax()]) / float(ours.max())


def same_embedding(mask):
    """The cosine of the sentence's two embeddings."""

    def agreement(want, got):
        ours, theirs = (each["last_hidden_state"][mask > 0].mean(0) for each in (want, got))
        return ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs))

    return agreement


@dataclass
class Task:
    #: Under the folder of test models.
    model: str
    inputs: Callable
    #: From 0 to 1, or None if the reference finds nothing in the photo.
    agreement: Callable


def imagenet(photo):
    mean, deviation = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]])[:, :, None, None]
    return ((pixels(photo, 224, 224) - mean) / deviation).astype(np.float16)


IMAGE_TASKS = {
    "yolov5n": Task(
        "npu/yolov5n.onnx",
        lambda photo: {"images": letterboxed(photo, 320) / 255},
        same_boxes(yolo_boxes, 0.25),
    ),
    "fastestdet": Task(
        "models/fastestdet.onnx",
        lambda photo: {"input.1": pixels(photo, 352, 352)[:, ::-1] / 255},
        same_boxes(fastestdet_boxes, 0.65),
    ),
    "ultraface": Task(
        "models/ultraface.onnx",
        lambda photo: {"input": (pixels(photo, 320, 240) - 127) / 128},
        same_boxes(ultraface_boxes, 0.7),
    ),
    "yunet": Task(
        "models/yunet_dyn.onnx",
        lambda photo: {"input": pixels(photo, 320, 320)[:, ::-1]},
        same_boxes(yunet_boxes, 0.6),
    ),
    "deeplab": Task(
        "models/deeplab_op9.onnx",
        lambda photo: {"sub_7": pixels(photo, 257, 257).transpose(0, 2, 3, 1) / 127.5 - 1},
        same_pixels,
    ),
    "squeezenet": Task(
        "models/squeezenet_fp16.onnx", lambda photo: {"data_0": imagenet(photo)}, same_top_class
    ),
}


def input_flags(folder, inputs):
    """Saves the inputs, and gives the flags that name them."""
    flags = []
    for name, tensor in inputs.items():
        np.save(folder / f"{name}.npy", np.ascontiguousarray(tensor))
        flags += ["--input", f"{name}={folder / name}.npy"]
    return flags
