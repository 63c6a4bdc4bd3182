"""What nncase prints, and the listing that it dumps of a compiled model."""

from __future__ import annotations

import re
from dataclasses import dataclass

from opgrid_adapter import CrashError, SetupError, UnsupportedError
from opgrid_adapter.verdicts import VerdictError

from .placement import Row

_UNHANDLED = re.compile(r"Unhandled exception\. (.*?)(?=^ +at |\Z)", re.M | re.S)
_REFUSAL = re.compile(r"NotSupportedException|NotImplementedException|not (yet )?support", re.I)
_SETUP_FAULT = re.compile(r".*(hostfxr|key 'K230'|\.sc: not found|inotify instances).*")
_STATEMENT = re.compile(r"^  (%\d+) = (.*)", re.M)
_CALL = re.compile(r"(%?)(\w+)\((?:\w+Op\.(\w+))?")
# By the last pass, each fusion<k230> has become KPU instructions in such a wrapper.
_KPU_FUNCTION = re.compile(r"^  %(\w+) = prim_wrapper\(", re.M)
_NOTHING_COMPUTED = re.compile(r"%main = fn\(.*\n\{[^=]*\}\s*")
_SHAPE = re.compile(r": // \w+(?:\[([\d,]*)\])?\s*$")
_PARAMETER = re.compile(r"(%[^\s,()]+): \w+(?:\[([\d,]*)\])?[,)]")
_OPERAND = re.compile(r"[( ](%[^\s,()]+)")
_NO_WORK = ("GetItem(", "(")


@dataclass(frozen=True)
class Statement:
    #: The listing has no node names, so the row is named after what it computes.
    row: Row
    #: Of the result, and of the first operand that is no constant. None if unknown.
    shape: tuple[int, ...] | None
    operand_shape: tuple[int, ...] | None


def statements(listing: str) -> list[Statement]:
    lines = _STATEMENT.findall(listing)
    if not lines and not _NOTHING_COMPUTED.fullmatch(listing):
        raise ValueError("nncase's listing is in an unknown form")
    on_kpu = set(_KPU_FUNCTION.findall(listing))
    shapes = {name: _sizes(text) for name, text in _PARAMETER.findall(listing.partition("\n")[0])}
    found = []
    for result, text in lines:
        if shape := _SHAPE.search(text):
            shapes[result] = _sizes(shape[1] or "")
        if not text.startswith(_NO_WORK):
            operand = next(iter(_OPERAND.findall(text)), "")
            found.append(Statement(_row(text, on_kpu), shapes.get(result), shapes.get(operand)))
    return found


def _sizes(text: str) -> tuple[int, ...]:
    return tuple(int(size) for size in text.split(",") if size)


def _row(statement: str, on_kpu: set[str]) -> Row:
    call = _CALL.match(statement)
    if not call or (call[1] and call[2] not in on_kpu):
        raise ValueError(f"nncase's listing does not show where this runs: {statement}")
    function, op, operation = call.groups()
    return Row(operation or op, op, on_cpu=not function)


def failed_for_its_dump(log: str) -> bool:
    """A late pass, which runs only for a dump, wants a cost that some operators do not have."""
    return "Nncase.Passes.TraceInfoVisitor" in log


def failure(log: str) -> VerdictError | None:
    """Judges the .NET exception, if any, with which the compiler ended its process."""
    fault = _SETUP_FAULT.search(log)
    if fault:
        return SetupError(fault[0])
    found = _UNHANDLED.search(log)
    if not found:
        return None
    message = found[1].strip()
    return UnsupportedError(message) if _REFUSAL.search(message) else CrashError(message)
