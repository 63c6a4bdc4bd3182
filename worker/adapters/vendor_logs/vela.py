"""Placement and costs, from what Vela prints and from its two tables."""

from __future__ import annotations

import csv
import io
import re
from typing import Sequence

from opgrid_adapter import Layer, OnCpu

from .placement import Node, Row, costs_by_node, nodes_on_cpu

_REASON = re.compile(r"^Warning \(supported operators\) .*ofm: '(.*)'\nReason: (.*)", re.M)
#: Reasons that are the doing of a tool before Vela.
_EARLIER_CAUSES = {
    "Dynamic non-batch dimension": "; onnx2tf left that size open",
    "unsupported DataType Float32": "; it was not quantised",
}
_MEMORIES = ("sram", "dram", "on_chip_flash", "off_chip_flash")


def cost(summary: str) -> dict[str, float | None]:
    (row,) = csv.DictReader(io.StringIO(summary))
    if not float(row["cycles_total"]):
        return {}
    return {
        "estimated_us": float(row["inference_time"]) * 1e6,
        "estimated_cycles": float(row["cycles_total"]),
        "memory_bytes": round(1024 * sum(float(row[f"{each}_memory_used"]) for each in _MEMORIES)),
    }


class Table:
    """`origins` has the model's tensor for each that onnx2tf has renamed."""

    def __init__(self, layers: str, log: str, nodes: Sequence[Node], origins: dict[str, str]):
        reasons = dict(_REASON.findall(log))
        self._nodes = nodes
        # A layer that onnx2tf makes of several nodes is named only after the node that reads it.
        read = {
            f"{alias}_input_nhwc": node.inputs[0]
            for node in nodes
            for alias in (node.name, *node.outputs)
            if node.inputs
        }
        self._rows, self._cycles = [], []
        for layer in csv.DictReader(io.StringIO(layers)):
            name, op, on_cpu = layer["Name"], layer["Original Operator"], layer["Target"] == "CPU"
            reason = f"Vela refuses its {op}: {reasons[name]}" if name in reasons else ""
            reason += "".join(cause for words, cause in _EARLIER_CAUSES.items() if words in reason)
            tensor = origins.get(name, name if op == "Transpose" else read.get(name, name))
            self._rows.append(Row(tensor, op, on_cpu, reason))
            self._cycles.append(float(layer["Op Cycles"]))

    def on_cpu(self) -> list[OnCpu]:
        return nodes_on_cpu(self._rows, self._nodes)

    def layers(self) -> list[Layer]:
        rows = zip(self._rows, self._cycles)
        costs = [(row, {"estimated_cycles": cycles}) for row, cycles in rows if not row.on_cpu]
        return costs_by_node(costs, self._nodes)
