"""CPU operators that users report the runtime on a Rockchip board to lack.

The toolkit compiles them without a word, and its simulator runs them.
"""

from __future__ import annotations

from typing import Sequence

from .placement import Node, Row, node_names

_TOOLKIT = "https://github.com/airockchip/rknn-toolkit2/issues/"
#: Both tables go by the operator's name in the layer table.
_ON_ANY_CHIP = {
    "CumSum": "https://github.com/immich-app/immich/issues/17098",
    "Einsum": _TOOLKIT + "387",
    "GatherND": _TOOLKIT + "93",
    "GridSample": _TOOLKIT + "485",
    "Mod": _TOOLKIT + "485",
    "ReduceL2": "https://github.com/rockchip-linux/rknn-toolkit2/issues/300",
    "Selu": _TOOLKIT + "538",
}
#: These chips have a smaller runtime, librknnmrt.
_SMALL_CHIPS = ("rv1103", "rv1106")
_ON_SMALL_CHIPS = {
    "ArgMax": _TOOLKIT + "557",
    "AveragePool": _TOOLKIT + "217",
    "exNorm": _TOOLKIT + "359",
    "Min": _TOOLKIT + "482",
    "Pow": "https://github.com/airockchip/rknn_model_zoo/issues/312",
    "Resize": _TOOLKIT + "560",
    "Transpose": _TOOLKIT + "145",
}


def warnings(rows: Sequence[Row], nodes: Sequence[Node], target: str) -> list[str]:
    """A layer that the toolkit inserted counts too, since the board must run it."""
    reports = dict(_ON_ANY_CHIP)
    if target.lower().startswith(_SMALL_CHIPS):
        reports.update(_ON_SMALL_CHIPS)
    risky = [row for row in rows if row.on_cpu and row.op in reports]
    return [
        f"'{name}' needs {row.op} on the CPU, which a user's board refused: {reports[row.op]}"
        for row, name in zip(risky, node_names(risky, nodes))
    ]
