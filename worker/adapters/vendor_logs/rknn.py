"""What rknn-toolkit2 prints."""

from __future__ import annotations

import re
from itertools import groupby

from opgrid_adapter import CrashError, InconclusiveError, SetupError, UnsupportedError
from opgrid_adapter.verdicts import VerdictError

from . import python
from .placement import Row

_NATIVE_LINE = re.compile(r"^([DIWE]) RKNN: \[[\d:.]+\] (.*?) *$", re.M)
# The columns between Target and FullName vary by version, and FullName can be blank.
_ROW = re.compile(r"\d+ +(\w+) +\w+ +(CPU|GPU|NPU|DSP)\b(?:.*? [A-Za-z]\w*:(.*)|.*)")
_CYCLES = re.compile(r" \d+/\d+/(\d+) ")
_FALLBACK = re.compile(r"fall ?back (to )?CPU|turn to Target:CPU", re.I)
# Unlike the compiler's other lines, the first has no level and no time. The second may lack them.
_NOT_CONVERTED = re.compile(r"(?:No lowering found for|Meet RKNN unsupport Operator): .*\S")
# Other error lines, such as "Unkown op target: 0", accompany models that are fine.
_SERIOUS = re.compile(r"REGTASK|unsupport|not support|failed", re.I)
_VERSION = re.compile(r"Unsupport onnx opset|Unsupported model IR version")
_EXCEPTION = re.compile(r"^[\w.]*(?:Error|Exception|Fail|Implemented|Invalid\w+)\b:? ?(.*)", re.M)
_INVALID = re.compile(r"\[ONNXRuntimeError\] : \d+ : (?!RUNTIME_EXCEPTION)")
_BEYOND_THE_ADAPTER = re.compile(
    r"of model are constants|dataset.txt not match input num|Not support input data type"
)
_NOTHING_TO_QUANTISE = re.compile(r"Can not find quantize information.*")
_RULE = re.compile(r"Show op fuse match nodes:\n(Rule: \w+)")
_ADVICE = re.compile(r"You can add disable_rules=.*")
_PASS = re.compile(r"(>{6} start|<{8} end): (\S+)")
_OVERFLOW = re.compile(r"^W \w+: (The range .* is out of the \w+!)", re.M)
_MEMORY = re.compile(r"Total (Internal|Weight) Memory Size: ([\d.e+]+)KB")
_BOUNDARIES = ("InputOperator", "OutputOperator")


def layers(log: str) -> list[Row]:
    """The layer table, without inputs, outputs and the nameless layers that adapt an input."""
    reasons = [
        text
        for level, text in _NATIVE_LINE.findall(log)
        if _FALLBACK.search(text) or (level == "W" and "unsupport" in text)
    ]
    return [
        Row(name, op, target == "CPU", next((r for r in reasons if op.lower() in r.lower()), ""))
        for op, target, name in _table(log)
        if op not in _BOUNDARIES and (name or target == "CPU")
    ]


def boundary(log: str) -> tuple[set[str], set[str]]:
    """The inputs and the outputs that the compiled model still has."""
    table = _table(log)
    inputs, outputs = ({name for op, _, name in table if op == kind} for kind in _BOUNDARIES)
    return inputs, outputs


def cost(log: str) -> dict[str, float | None]:
    """The table is in the order of execution, so each CPU layer ends a stretch on the NPU."""
    places = [target for op, target, _ in _table(log) if op not in _BOUNDARIES]
    sizes = dict(_MEMORY.findall(log))
    return {
        "npu_partitions": [place for place, _ in groupby(places)].count("NPU"),
        "memory_bytes": round(1024 * sum(map(float, sizes.values()))) if len(sizes) == 2 else None,
        "floor_cycles": sum(figures["floor_cycles"] for _, figures in cycles(log)) or None,
    }


def cycles(log: str) -> list[tuple[Row, dict[str, float]]]:
    """The layers that have any. Only convolutions do, and the others are not free."""
    counted = ((row, _CYCLES.search(row[0])) for row in _rows(log))
    return [
        (Row(row[3] or "", row[1], row[2] == "CPU"), {"floor_cycles": int(total[1])})
        for row, total in counted
        if total and int(total[1]) > 0
    ]


def complaints(log: str) -> list[str]:
    """Lines by which the compiler gives up on a layer, although the build goes on."""
    found = (
        text
        for level, text in _NATIVE_LINE.findall(log)
        if level == "E" and _SERIOUS.search(text) and not _FALLBACK.search(text)
    )
    return list(dict.fromkeys([*_NOT_CONVERTED.findall(log), *found]))


def overflows(log: str) -> list[str]:
    """The simulator's warnings, in the order of the graph: the first is nearest to the cause."""
    return _OVERFLOW.findall(log)


def failure(report: str, log: str = "") -> VerdictError:
    """Judges an exception of the toolkit: always a ValueError, whose text is a traceback."""
    fault = python.setup_fault(report)
    if fault:
        return SetupError(fault)
    exceptions = list(_EXCEPTION.finditer(report))
    if not exceptions:
        return UnsupportedError(report)
    last = exceptions[-1]
    message = re.sub(r"\n +", "\n", report[last.start(1) :].strip())
    if _VERSION.search(message):
        return UnsupportedError(message, "version")
    if _BEYOND_THE_ADAPTER.search(message):
        return InconclusiveError(message)
    fusion = [*_RULE.findall(log)[:1], *_ADVICE.findall(log)[:1]]
    # The toolkit refuses through its logger, and leaves checking the graph to ONNX Runtime.
    if report[: last.start()].rstrip().endswith("RKNNLog.e") or _INVALID.search(message):
        return UnsupportedError("\n".join([message, *fusion]))
    return CrashError("\n".join([report[last.start() :].strip(), *fusion]))


def is_invalid_graph(failure: str) -> bool:
    """The toolkit runs the graph in ONNX Runtime, before and between its own passes."""
    return "[ONNXRuntimeError]" in failure and "NOT_IMPLEMENTED" not in failure


def is_already_quantised(refusal: str) -> bool:
    return "please set do_quantization = False" in refusal


def death(log: str, cause: str) -> VerdictError:
    """Judges a build that ended its process."""
    refusal = _NOTHING_TO_QUANTISE.search(log)
    if refusal:
        return UnsupportedError(refusal[0], "context")
    # Without a complaint, the pass that did not end is all that tells two crashes apart.
    passes = _PASS.findall(log)[-1:]
    unfinished = [f"in the pass {name}" for mark, name in passes if mark.endswith("start")]
    return CrashError("\n".join([cause, *(complaints(log) or unfinished)]))


def _table(log: str) -> list[tuple[str, str, str]]:
    return [(row[1], row[2], row[3] or "") for row in _rows(log)]


def _rows(log: str) -> list[re.Match[str]]:
    _, _, rest = log.rpartition("Network Layer Information Table")
    table, _, _ = rest.partition("Information Table")
    rows = (_ROW.fullmatch(text) for _, text in _NATIVE_LINE.findall(table))
    return [row for row in rows if row]
