"""Turns the rows of a tool's layer table into the model's nodes that missed the accelerator."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Sequence

from opgrid_adapter import OnCpu

#: What tools insert to change a tensor's layout or type.
_GLUE = {"Cast", "Dequantize", "Quantize", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}
#: Operators that a tool may turn into nothing but glue.
_REARRANGING = _GLUE | {"DepthToSpace", "Flatten", "Gather", "Identity", "Slice", "SpaceToDepth"}


@dataclass(frozen=True)
class Node:
    name: str
    op: str
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()


@dataclass(frozen=True)
class Row:
    name: str
    op: str
    on_cpu: bool
    reason: str = ""


def nodes_on_cpu(rows: Sequence[Row], nodes: Sequence[Node]) -> list[OnCpu]:
    owners = _Owners(nodes)
    owned = [(row, owners.of(row.name)) for row in rows]
    accelerated = {id(owner) for row, owner in owned if not row.on_cpu}
    found: dict[object, OnCpu] = {}
    for row, owner in owned:
        if not row.on_cpu:
            continue
        if row.op in _GLUE and accelerated and not _does_the_work(row, owner, accelerated):
            continue
        node = owner or Node(row.name, row.op)
        reason = row.reason or f"its {row.op} layer is placed on the CPU"
        # A node's own layer explains more than the glue around it.
        if node.name not in found or row.op not in _GLUE:
            found[node.name] = OnCpu(node.name, node.op, reason)
    return list(found.values())


def _does_the_work(glue: Row, owner: Node | None, accelerated: set[int]) -> bool:
    if owner is None:
        return False
    if owner.name == glue.name:
        return True
    if id(owner) in accelerated:
        return owner.op == glue.op == "Transpose"
    return owner.op in _REARRANGING


class _Owners:
    """Finds the node behind a row. Tools name rows after a node or a tensor, with affixes."""

    def __init__(self, nodes: Sequence[Node]):
        self._by_name = {name: node for node in reversed(nodes) for name in node.inputs}
        self._by_name.update((name, node) for node in nodes for name in node.outputs)
        self._by_name.update((node.name, node) for node in nodes)
        self._by_name.pop("", None)

    def of(self, row: str) -> Node | None:
        if row.startswith("..."):
            row = self._restore(row[3:])
        starts = [0, *(match.end() for match in re.finditer("_", row))]
        ends = [*(match.start() for match in re.finditer("[-_#]", row)), len(row)]
        known = [row[a:b] for a in starts for b in ends if row[a:b] in self._by_name]
        # An affix can look like a short name, as the "2" of Sigmoid_op_2 does.
        best = max(known, key=lambda name: (row.startswith(name), len(name)), default=None)
        return self._by_name[best] if best else None

    def _restore(self, end: str) -> str:
        return next((name for name in self._by_name if name.endswith(end)), end)
