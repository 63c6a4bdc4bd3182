"""Turns the rows of a tool's layer table into the model's nodes that missed the accelerator."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Mapping, Sequence

from opgrid_adapter import Layer, OnCpu

#: What tools insert to change a tensor's layout or type.
_GLUE = {"Cast", "Dequantize", "Quantize", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}
#: Operators that move no data.
_RESHAPING = {"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}
#: Operators that a tool may turn into nothing but glue.
_REARRANGING = _GLUE | _RESHAPING | {"DepthToSpace", "Gather", "Slice", "SpaceToDepth"}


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
    owned = [(row, owners.of(row)) for row in rows]
    accelerated = {id(owner) for row, owner in owned if not row.on_cpu and _is_work(row, owner)}
    busy = {branch_of(row.name) for row, _ in owned if not row.on_cpu}
    at_an_end = _reshapes_at_one_end(nodes)
    found: dict[object, OnCpu] = {}
    for row, owner in owned:
        if not row.on_cpu:
            continue
        branch = branch_of(row.name)
        all_on_cpu = branch not in busy if branch else not busy
        is_free = row.op in _RESHAPING and id(owner) in at_an_end
        is_glue = row.op in _GLUE and not _is_fallback(row, owner, accelerated)
        if (is_free or is_glue) and not all_on_cpu:
            continue
        node = owner or Node(row.name, row.op)
        # Nodes need not have names.
        key = id(owner) if owner else row.name
        reason = row.reason or f"its {row.op} layer is placed on the CPU"
        # A node's own layer explains more than the glue around it.
        if key not in found or row.op not in _GLUE:
            found[key] = OnCpu(node.name, node.op, reason)
    return list(found.values())


def node_names(rows: Sequence[Row], nodes: Sequence[Node]) -> list[str]:
    """The name of the model's node behind each row, or else the row's own."""
    owners = _Owners(nodes)
    return [(owners.of(row) or row).name or row.name for row in rows]


def costs_by_node(
    costs: Sequence[tuple[Row, Mapping[str, float]]], nodes: Sequence[Node]
) -> list[Layer]:
    """Adds up the figures of each node's rows. A row that is no node's keeps its own name."""
    owners = _Owners(nodes)
    found: dict[object, Layer] = {}
    for at, (row, measures) in enumerate(costs):
        owner = owners.of(row) or _by_name_and_output(row, nodes)
        named = Layer((owner and owner.name) or row.name, (owner or row).op, {})
        total = found.setdefault(id(owner) if owner else (at,), named).measures
        for name, number in measures.items():
            total[name] = total.get(name, 0) + number
    return list(found.values())


def _by_name_and_output(row: Row, nodes: Sequence[Node]) -> Node | None:
    """Horizon joins the two, with nothing between them, for a Reshape that it adds after a node."""
    found = (
        n for n in nodes if n.name and n.outputs and row.name.startswith(n.name + n.outputs[0])
    )
    return next(found, None)


def branch_of(text: str) -> str:
    """In a pack, each branch is treated as if it were the whole model."""
    prefix = re.search(r"branch\d+_(?=(node|input|output|constant|value|glue|wrapped)_)", text)
    return prefix[0] if prefix else ""


def _reshapes_at_one_end(nodes: Sequence[Node]) -> set[int]:
    """Those that only give an input or an output another shape, as the tools' own layers do."""
    computed = {name for node in nodes if node.op != "Constant" for name in node.outputs}
    first, last = set(), set()
    for node in nodes:
        if node.op in _RESHAPING and computed.isdisjoint(node.inputs[:1]):
            first.add(id(node))
            computed.difference_update(node.outputs)
    needed: set[str] = set()
    for node in reversed(nodes):
        if node.op in _RESHAPING and needed.isdisjoint(node.outputs):
            last.add(id(node))
        else:
            needed.update(node.inputs)
    # One that is at both ends is all that its part of the model does.
    return first ^ last


def _is_work(row: Row, owner: Node | None) -> bool:
    """Whether the row does what its node is for, rather than adapt a tensor for it."""
    if row.op not in _GLUE:
        return True
    if owner is None:
        return False
    if owner.name == row.name:
        return True
    # Tools name a nameless node after its operator.
    if owner.op not in _REARRANGING or (owner.name or owner.op) not in row.name:
        return False
    if row.op in _RESHAPING:
        return owner.op in _RESHAPING
    return row.op in ("Transpose", owner.op)


def _is_fallback(glue: Row, owner: Node | None, accelerated: set[int]) -> bool:
    if owner is None:
        return False
    if owner.name == glue.name or owner.op == glue.op == "Transpose":
        return True
    if id(owner) in accelerated:
        return glue.op not in _RESHAPING and _is_work(glue, owner)
    return owner.op in _REARRANGING


class _Owners:
    """Finds the node behind a row. Tools name rows after a node or a tensor, with affixes."""

    def __init__(self, nodes: Sequence[Node]):
        self._by_name = {name: node for node in reversed(nodes) for name in node.inputs}
        self._by_name.update((name, node) for node in nodes for name in node.outputs)
        self._by_name.update((node.name, node) for node in nodes)
        self._by_name.pop("", None)

    def of(self, layer: Row) -> Node | None:
        row = layer.name
        starts = [0, *(match.end() for match in re.finditer("_", row))]
        ends = [*(match.start() for match in re.finditer("[-_#]", row)), len(row)]
        known = [row[a:b] for a in starts for b in ends if row[a:b] in self._by_name]
        # An affix can look like a short name, as the "2" of Sigmoid_op_2 does.
        best = max(known, key=lambda name: (row.startswith(name), len(name)), default=None)
        return self._by_name[best] if best else None
