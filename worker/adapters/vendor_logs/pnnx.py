"""What pnnx and ncnn print, and the script that pnnx writes beside a model."""

from __future__ import annotations

import re
from dataclasses import dataclass

# An operator that pnnx did not convert keeps its named parameters, which ncnn cannot store.
_NOT_CONVERTED = re.compile(r"^ignore \S+ .* param .*", re.M)
_WARNING = re.compile(r"^.*(?:unsupported|not supported).*", re.M | re.I)
_TRACING = re.compile(r"^npy load failed .*|^ort (?:Run|CreateTensorAsOrtValue) failed .*", re.M)
_TYPE = re.compile(r"^ +in(\d+) = torch\.rand.*dtype=torch\.(\w+)\)", re.M)
_INPUT = re.compile(r'ex\.input\("in(\d+)", .*batch_index=(\d+)')
_OUTPUT = re.compile(r"out(\d+)\.numpy\(batch_index=(\d+)\)")


@dataclass(frozen=True)
class Binding:
    """How to pass each tensor, by its position. ncnn keeps a batch axis apart from the others."""

    input_types: dict[int, str]
    input_batch_axes: dict[int, int]
    output_batch_axes: dict[int, int]


def not_converted(log: str) -> list[str]:
    return _NOT_CONVERTED.findall(log)


def warnings(log: str) -> list[str]:
    """Doubts that pnnx also voices about models that work."""
    return list(dict.fromkeys(_WARNING.findall(log)))


def tracing_failure(log: str) -> str | None:
    """pnnx first runs the model on random inputs, of the few types that it knows."""
    found = _TRACING.search(log)
    return found[0] if found else None


def last_words(log: str) -> str:
    return log.strip().rpartition("\n")[2]


def binding(script: str) -> Binding:
    return Binding(
        {int(position): name for position, name in _TYPE.findall(script)},
        {int(position): int(axis) for position, axis in _INPUT.findall(script)},
        {int(position): int(axis) for position, axis in _OUTPUT.findall(script)},
    )
