"""Faults to plant in a model's output. Each changes a copy of the tensor where it matters most."""

import numpy as np


def channel_axis(tensor):
    """Images keep their channels second, unless the last axis is clearly too short for a side."""
    axes = [axis for axis in range(tensor.ndim) if tensor.shape[axis] > 1]
    is_first = tensor.ndim == 4 and tensor.shape[2] == tensor.shape[3]
    return 1 if is_first else axes[-1]


def by_channel(tensor):
    """A view with the channels first, and their indices by how much they vary."""
    view = np.moveaxis(tensor, channel_axis(tensor), 0)
    rows = view.reshape(len(view), -1)
    return view, np.argsort(-(rows.std(1) if rows.shape[1] > 1 else np.abs(rows[:, 0])))


def by_place(tensor):
    """A view whose first axis is the longest that holds no channels, where there is one."""
    sizes = [0 if axis == channel_axis(tensor) else size for axis, size in enumerate(tensor.shape)]
    return np.moveaxis(tensor, np.argmax(sizes) if max(sizes) > 1 else channel_axis(tensor), 0)


def strongest_span(view, parts):
    spans = np.array_split(np.arange(len(view)), parts)
    span = max(spans, key=lambda each: np.abs(view[each]).max())
    return slice(span[0], span[-1] + 1)


def dead_channel(tensor, _):
    view, order = by_channel(tensor)
    view[order[0]] = 0


def swapped_channels(tensor, _):
    view, order = by_channel(tensor)
    view[order[:2]] = view[order[1::-1]]


def channel_gain(tensor, _):
    view, order = by_channel(tensor)
    view[order[0]] *= 2


def gain(tensor, _):
    tensor *= 0.75


def shift(tensor, _):
    view = by_place(tensor)
    view[...] = np.roll(view, 1, 0)


def border(tensor, random):
    by_place(tensor)[-1] = random.uniform(tensor.min(), tensor.max(), by_place(tensor)[-1].shape)


def dead_stripe(tensor, _):
    view = by_place(tensor)
    view[strongest_span(view, 16)] = 0


def tile(tensor, random):
    view = by_place(tensor)
    block = view[strongest_span(view, 4)]
    block = np.moveaxis(block, 1 + np.argmax(block.shape[1:]), 0)
    block = block[strongest_span(block, min(4, len(block)))]
    block[...] = random.permutation(block.ravel()).reshape(block.shape)


def few_levels(tensor, _):
    step = np.abs(tensor).max() / 2
    tensor[...] = np.round(tensor / step) * step


def not_a_number(tensor, _):
    tensor.flat[tensor.size // 2] = np.nan


FAULTS = {
    fault.__name__: fault
    for fault in (
        dead_channel,
        swapped_channels,
        channel_gain,
        gain,
        shift,
        border,
        dead_stripe,
        tile,
        few_levels,
        not_a_number,
    )
}

# Of each channel's spread. The int8 figure is about what the vendors' tools give on these models.
NOISE = {"float32": 1e-6, "float16": 2e-3, "int8": 5e-2}


def spoil(outputs, precision, fault=None):
    """Adds a precision's noise to each output, and the fault to the largest."""
    random = np.random.default_rng(0)
    spoilt = {}
    for name, tensor in outputs.items():
        noisy = tensor.astype(np.float32)
        view, _ = by_channel(noisy)
        spread = view.reshape(len(view), -1).std(1).reshape(-1, *[1] * (view.ndim - 1))
        scale = spread if view[0].size > 1 else np.abs(view)
        view += NOISE[precision] * scale * random.standard_normal(view.shape)
        spoilt[name] = noisy
    if fault:
        FAULTS[fault](max(spoilt.values(), key=np.size), random)
    return {name: tensor.astype(outputs[name].dtype) for name, tensor in spoilt.items()}
