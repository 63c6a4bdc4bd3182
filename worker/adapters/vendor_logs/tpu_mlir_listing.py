"""Placement and costs, from TPU-MLIR's last listing and its table of instructions."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Sequence

from opgrid_adapter import Layer, OnCpu

from .placement import Node

_LOCATION = re.compile(r'^(#loc\d*) = loc\((?:"(.*)"|fused\[(#loc\d+).*)\)$', re.M)
_OPERATION = re.compile(r'"tpu\.(\w+)"\(.*?(?:cpu_op_name = "(\w+)".*)? loc\((#loc\d*)\)$')
_ESCAPE = re.compile(rb"\\([0-9A-F]{2}|\\)")
_MODE = re.compile(r"func\.func @subfunc.*run_mode (\w+)>")
_RESULTS = re.compile(r"^ +return [^:]*: (.*) loc", re.M)
_SHAPE = re.compile(r"tensor<((?:\d+x)*)")
_SIZE = re.compile(r"module\.(?:coeff|neuron|private)_size = (\d+)")
_INSTRUCTION = re.compile(r"\w+_(\d+)\|\w+\|s:(\d+)\|b:\d+\|g:\d+\|e:(\d+)\|")
_CYCLES = re.compile(r"total_cycle:(\d+)")
_MILLISECONDS = re.compile(r"runtime: ([\d.]+)ms")
#: The transfers of a group of layers, which overlap its arithmetic.
_TRANSFERS = {"Load", "Store"}
#: What a .cvimodel does on the CPU to each float tensor that enters its int8 part.
_CONVERSION = "quant"


@dataclass(frozen=True)
class _Operation:
    name: str
    op: str
    on_cpu: bool


class Listing:
    def __init__(self, text: str, nodes: Sequence[Node]):
        self._text = text
        self._modes = _MODE.findall(text)
        self._writers = {name: node for node in nodes for name in node.outputs if name}
        found = _LOCATION.findall(text)
        names = {key: _unescaped(name) for key, name, _ in found}
        names.update({key: names[first] for key, _, first in found if first})
        self._by_line = {}
        for number, line in enumerate(text.split("\n"), 1):
            if match := _OPERATION.search(line):
                op, on_cpu, location = match.groups()
                name = names.get(location, "")
                self._by_line[number] = _Operation(name, on_cpu or op, bool(on_cpu))

    @property
    def output_shapes(self) -> list[tuple[int, ...]]:
        results = _RESULTS.findall(self._text)[0]
        return [tuple(map(int, sizes.split("x")[:-1])) for sizes in _SHAPE.findall(results)]

    def on_cpu(self) -> list[OnCpu]:
        found = {}
        for operation in self._by_line.values():
            if operation.on_cpu and operation.op != _CONVERSION:
                node = self._owner(operation)
                reason = f"its {operation.op} layer is placed on the CPU"
                found[node] = OnCpu(node.name, node.op, reason)
        return list(found.values())

    def cost(self, profile: str) -> dict[str, float | None]:
        cost: dict[str, float | None] = {
            "npu_partitions": sum(not on_cpu for on_cpu, _ in groupby(self._modes, "CPU".__eq__)),
            "memory_bytes": sum(map(int, _SIZE.findall(self._text))),
        }
        cycles, time = _CYCLES.search(profile), _MILLISECONDS.search(profile)
        if cycles and time and self._is_all_profiled():
            cost.update(estimated_cycles=int(cycles[1]), estimated_us=float(time[1]) * 1000)
        return cost

    def layers(self, profile: str) -> list[Layer]:
        """Each with the cycles in which one of its instructions runs."""
        if not self._is_all_profiled():
            return []
        cycles: Counter[Node] = Counter()
        busy_until: dict[Node, int] = {}
        instructions = (tuple(map(int, found)) for found in _INSTRUCTION.findall(profile))
        for line, start, last in sorted(instructions, key=lambda each: each[1]):
            operation = self._by_line.get(line)
            if operation and operation.op not in _TRANSFERS:
                node = self._owner(operation)
                start = max(start, busy_until.get(node, 0))
                cycles[node] += max(0, last + 1 - start)
                busy_until[node] = max(start, last + 1)
        return [
            Layer(node.name or node.outputs[0], node.op, {"estimated_cycles": count})
            for node, count in cycles.items()
        ]

    def _is_all_profiled(self) -> bool:
        """The table is of one piece, and has nothing of code that is made at run time."""
        return [mode for mode in self._modes if mode != "CPU"] == ["TPU_STATIC"]

    def _owner(self, operation: _Operation) -> Node:
        """A layer is named after its output tensor, the operator, and what passes have added."""
        name = operation.name
        stems = [name[: each.start()] for each in re.finditer("_", name)]
        known = [stem for stem in reversed(stems) if stem in self._writers]
        exact = [stem for stem in known if name.startswith(f"{stem}_{self._writers[stem].op}")]
        return (
            self._writers[(exact or known)[0]] if known else Node(name, operation.op, (), (name,))
        )


def _unescaped(name: str) -> str:
    def unescape(escape: re.Match[bytes]) -> bytes:
        return escape[1] if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())

    return _ESCAPE.sub(unescape, name.encode()).decode(errors="replace")
