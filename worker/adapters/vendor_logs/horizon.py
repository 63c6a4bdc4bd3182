"""What hb_mapper prints."""

from __future__ import annotations

import re
from typing import Any, Sequence

from opgrid_adapter import CrashError, InconclusiveError, SetupError, UnsupportedError
from opgrid_adapter.verdicts import VerdictError

from . import python
from .placement import Node, Row

_HEADER = re.compile(r"^Node +ON +Subgraph +Type\b", re.M)
_ROW = re.compile(r"^(.*?) +(BPU|CPU) +(?:id\(\d+\)|--) +(\w+)", re.M)
_ENTRY = re.compile(r"^\d{4}-\d\d-\d\d [\d:,]+ (\w+) ", re.M)
_PHASE = re.compile(r"\*\*\* ERROR-OCCUR-DURING \{.*?\} \*\*\*, error message: (ERROR: )?")
_VERSION = re.compile(r"(opset|ir) version of the model is|only model with opset_version", re.I)
_CONTEXT = re.compile(r"No quantifiable nodes|no node can execute on BPU")
_INTERNAL = re.compile(
    r"There is an error in pass|There is a Pass Error|Assertion `.*` failed\."
    r"|hbdk-cc compile hbir model failed|_M_range_check"
)
_PAST_A_LIMIT = re.compile(r"^unsupported model: ", re.M)
_DROPPED_INPUT = re.compile(r"while hybrid model file has \d+ inputs|Invalid Feed Input Name")
_INPUT_TYPE = re.compile(r"in make_input_type\n.*\nKeyError: ")
_TIME = re.compile(r"([\d,.]+) (us|ms)")
_NO_CHECKER = re.compile(r"\S+: cannot open shared object file.*use rule checker instead")


def layers(log: str, quantised: Sequence[Node]) -> list[Row]:
    """The node table. `quantised` are the nodes of the quantised model, which the table lists."""
    # It goes on without its compiler's checker, and then puts more on the CPU than it need.
    if found := _NO_CHECKER.search(log):
        raise SetupError(found[0])
    headers = list(_HEADER.finditer(log))
    if not headers:
        return []
    warnings = _entries(log, "WARNING")
    unlisted = list(quantised)
    rows = []
    for printed, place, op in _ROW.findall(log, headers[-1].end()):
        name = _take_full_name(printed, op, unlisted)
        on_cpu = place == "CPU"
        rows.append(Row(name, op, on_cpu, _mention(name, warnings) if on_cpu else ""))
    return rows


def layer_times(summary: dict[str, Any]) -> list[tuple[Row, dict[str, float]]]:
    """From the summary in a *_subgraph_N.json, whose first row names the columns."""
    titles, *rows = summary.get("layer details") or [[]]
    times = []
    for row in rows:
        cells = dict(zip(titles, row))
        compute = _microseconds(cells.get("computing cost (no DDR)", ""))
        move = _microseconds(cells.get("load/store cost", ""))
        figures = {"estimated_us": compute + move, "compute_us": compute, "load_store_us": move}
        if compute + move > 0:
            times.append((Row(cells["layer"], "", False), figures))
    return times


def _microseconds(cell: str) -> float:
    """ "4 us (0.1% of model)" is 4, and "<1 us" is 0."""
    time = _TIME.match(cell)
    return float(time[1].replace(",", "")) * (1000 if time[2] == "ms" else 1) if time else 0


def _take_full_name(printed: str, op: str, unlisted: list[Node]) -> str:
    """The table keeps only the end of a long name, which repeated blocks share. Order decides."""
    if not printed.startswith("..."):
        return printed
    fitting = [node for node in unlisted if node.name.endswith(printed[3:])]
    if not fitting:
        return printed
    node = next((node for node in fitting if node.op == op), fitting[0])
    unlisted.remove(node)
    return node.name


def failure(log: str, log_file: str) -> VerdictError:
    """Judges a failed conversion by what it printed, and by the traceback in its log file."""
    fault = python.setup_fault(f"{log_file}\n{log}")
    if fault:
        return SetupError(fault)
    if found := _NO_CHECKER.search(log):
        return SetupError(found[0])
    errors = [_PHASE.sub("", error) for error in _entries(log, "ERROR")]
    message = "\n".join(errors) or log.strip().rpartition("\n")[2]
    if _VERSION.search(message):
        return UnsupportedError(message, "version")
    if _CONTEXT.search(message):
        return UnsupportedError(message, "context")
    if _DROPPED_INPUT.search(message):
        return InconclusiveError(f"hb_mapper fails when no value of an input is used: {message}")
    slip = python.slip(log_file)
    if slip and _INPUT_TYPE.search(log_file):
        return CrashError(f"{slip}\nin make_input_type, which knows no bool input")
    if slip:
        return CrashError(slip)
    is_internal = _INTERNAL.search(message) and not _PAST_A_LIMIT.search(message)
    return CrashError(message) if is_internal else UnsupportedError(message)


def _entries(log: str, level: str) -> list[str]:
    parts = _ENTRY.split(log)
    return [text.strip() for kind, text in zip(parts[1::2], parts[2::2]) if kind == level]


def _mention(node: str, warnings: list[str]) -> str:
    named = re.compile(rf"(name: ?|[Nn]ode:? ){re.escape(node)}(?![\w/])")
    return next((text.partition("\n")[0] for text in warnings if named.search(text)), "")
