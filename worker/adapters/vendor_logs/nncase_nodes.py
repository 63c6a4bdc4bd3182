"""Finds the model's nodes behind nncase's listing, which has operations and shapes but no names."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from math import prod
from typing import Callable, Mapping, Sequence

from .nncase import Statement
from .placement import Node, Row

#: ONNX's operators, by an operation that nncase may turn them into. Most keep their name.
_SOURCES = {
    "Conv2D": ("Conv",),
    "Conv2DTranspose": ("ConvTranspose",),
    "GreaterThan": ("Greater",),
    "LogicalAnd": ("And",),
    "LogicalNot": ("Not",),
    "LogicalOr": ("Or",),
    "LogicalXor": ("Xor",),
    "LowerOrEqual": ("LessOrEqual",),
    "LowerThan": ("Less",),
    "Clamp": ("Clip", "Relu"),
    "Dequantize": ("DequantizeLinear",),
    "LayerNorm": ("LayerNormalization",),
    "MatMul": ("Gemm",),
    "Quantize": ("QuantizeLinear",),
    "ReduceWindow2D": ("AveragePool", "GlobalAveragePool", "GlobalMaxPool", "MaxPool"),
    "Reshape": ("Flatten", "Squeeze", "Unsqueeze"),
    "ResizeImage": ("Resize", "Upsample"),
    "Square": ("Pow", "Mul"),
}
#: nncase inserts these too, so only the very shape makes one the model's own.
_INSERTED = {"Cast", "Dequantize", "Quantize", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}

Shapes = Mapping[str, Sequence[int]]


def named_rows(statements: Sequence[Statement], nodes: Sequence[Node], shapes: Shapes) -> list[Row]:
    """A row that fits no node keeps the name of its operation."""
    only_cpu = all(statement.row.on_cpu for statement in statements)
    found = [
        _candidates(statement, nodes, shapes) if statement.row.on_cpu else ()
        for statement in statements
    ]
    counts = Counter(found)
    rows = []
    for statement, candidates in zip(statements, found):
        row = statement.row
        if not candidates and len(nodes) == 1 and (only_cpu or row.op not in _INSERTED):
            candidates = (nodes[0],) if row.on_cpu else ()
        elif counts[candidates] < len(candidates):
            reason = (
                f"its {row.op} layer may be on the CPU: nncase's listing has no names, and puts "
                f"{counts[candidates]} of {len(candidates)} such nodes there"
            )
            row = replace(row, reason=reason)
        rows += [replace(row, name=node.name or node.outputs[0]) for node in candidates] or [row]
    return rows


def _candidates(statement: Statement, nodes: Sequence[Node], shapes: Shapes) -> tuple[Node, ...]:
    row, shape = statement.row, statement.shape
    ops = {row.op + row.name, *_SOURCES.get(row.op, ()), *_SOURCES.get(row.name, ())}
    # The Max of a reduction is not the operator Max.
    if row.op not in ("Reduce", "ReduceWindow2D"):
        ops.add(row.name)
    alike = [node for node in nodes if node.op in ops]

    def gives(node: Node) -> Sequence[int] | None:
        return shapes.get(node.outputs[0])

    def takes_the_same(node: Node) -> bool:
        return any(shapes.get(name) == statement.operand_shape for name in node.inputs)

    tests: list[Callable[[Node], bool]] = [
        lambda node: shape is not None and gives(node) == shape and takes_the_same(node),
        lambda node: shape is not None and gives(node) == shape,
    ]
    if row.op not in _INSERTED:
        # nncase may have given the operation another rank or layout.
        tests += [lambda node: shape is not None and prod(gives(node) or [-1]) == prod(shape)]
        tests += [lambda node: shape is None or gives(node) is None]
    return next(filter(None, (tuple(filter(test, alike)) for test in tests)), ())
