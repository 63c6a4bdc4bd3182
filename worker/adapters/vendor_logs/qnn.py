"""What ONNX Runtime's QNN provider prints in a verbose session, and where it puts the nodes."""

from __future__ import annotations

import re
from typing import Sequence

from opgrid_adapter import OnCpu, SetupError, UnsupportedError
from opgrid_adapter.verdicts import VerdictError

from .onnxruntime import refusal
from .placement import Node, Row, nodes_on_cpu

_REFUSED = re.compile(r"((?:^\tOperator type: .*\n)+)\tREASON : (.*)", re.M)
_NODE = re.compile(r"Operator type: \S+ Node name: (.*) Node index: \d+")
_INVALID = re.compile(r"backendValidateOpConfig\(\) failed for node `(.*)` of type .* code (\d+)")
_REPEATS_NAME = re.compile(r"\w+ node `.*` will not be assigned to QNN EP\.")
_PREFIX = re.compile(r"^[\d-]+ [\d:.]+ \[(\w):[^]]*\] ")
_NO_BACKEND = re.compile(r"QNN SetupBackend failed.*")
_STRANDED = re.compile(r"Node '(.*)' OpType:(\w+) with domain:com.ms.internal.nhwc was inserted")
# The details of a verbose line, which hold every tensor of every node.
_DETAIL = re.compile(r" (node_|name=|type=|# LIBNATIVE)|\t(Operator type|REASON)|\s*$")
_ADDED_SUFFIX = re.compile(r"(_token_\d+|/duplicated)+$")
_INLINED = "_inlfunc_"
#: What the quantiser and the changes of layout and type put between the model's nodes.
_INSERTED = {"Cast", "DequantizeLinear", "QuantizeLinear", "Transpose"}


def reasons(log: str) -> dict[str, str]:
    """Why nodes were refused, by name. The provider asks twice, and its last word counts."""
    found = {}
    for nodes, reason in _REFUSED.findall(log):
        found.update(dict.fromkeys(_NODE.findall(nodes), _REPEATS_NAME.sub("", reason).strip()))
    for name, code in _INVALID.findall(log):
        found[name] = f"the Hexagon compiler refuses its types, shapes or attributes (code {code})"
    return found


def for_user(log: str) -> list[str]:
    """Warnings, errors, the compiler's own lines and the reasons, out of megabytes."""
    lines = []
    for line in log.splitlines():
        level = _PREFIX.match(line)
        if level[1] in "WEF" if level else not _DETAIL.match(line):
            lines.append(_PREFIX.sub(r"\1 ", line))
    return [*lines, *(f"refused {name}: {reason}" for name, reason in reasons(log).items())]


def setup_fault(log: str) -> SetupError | None:
    """The session then works, with everything on the CPU."""
    found = _NO_BACKEND.search(log)
    return SetupError(found[0]) if found else None


def failure(text: str, log: str) -> VerdictError:
    stranded = _STRANDED.search(text)
    if not stranded:
        return refusal(text)
    name, op = stranded.groups()
    reason = reasons(log).get(name, "the provider refuses it")
    return UnsupportedError(
        f"{op} '{_ADDED_SUFFIX.sub('', name)}': {reason}. Its layout was changed for the NPU "
        "before that, so the CPU cannot take it over"
    )


def on_cpu(placed: Sequence[Row], nodes: Sequence[Node], inner: set[str], log: str) -> list[OnCpu]:
    """`inner` has the names in subgraphs. A Loop or an If is on the CPU, and stands for those."""
    names, why = {node.name for node in nodes}, reasons(log)
    known = names | inner
    rows, made = [], []
    for row in placed:
        name = row.name if row.name in known else _ADDED_SUFFIX.sub("", row.name)
        if name not in known and (not name or name.startswith(_INLINED)):
            name = _caller(row, nodes) or name or f"an inlined {row.op}"
        elif name not in names and row.op in _INSERTED:
            continue
        # A fused node is named after one of its parts, as in "dense/MatMulAddFusion".
        stem = name
        while stem and stem not in known:
            stem = stem.rpartition("/")[0]
        name = stem or name
        if name not in known:
            # As a node of its own, it is not taken for one with a similar name.
            made.append(Node(name, row.op))
        if name in names or name not in inner:
            rows.append(Row(name, row.op, row.on_cpu, why.get(row.name, "")))
    found = nodes_on_cpu(rows, [*nodes, *made])
    if found or not all(row.on_cpu for row in placed):
        return found
    return [OnCpu(n.name, n.op, "nothing is on the NPU") for n in nodes if n.op != "Constant"]


def _caller(row: Row, nodes: Sequence[Node]) -> str:
    """The node whose function the row comes from, if only one fits. A CastLike leaves no name."""
    callers = [
        node.name
        for node in nodes
        if row.name.startswith(f"{_INLINED}{node.op}_")
        or (row.name, row.op, node.op) == ("", "Cast", "CastLike")
    ]
    return callers[0] if len(callers) == 1 else ""
