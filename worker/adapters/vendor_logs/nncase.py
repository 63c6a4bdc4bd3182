"""What nncase prints, and the listing that it dumps of a compiled model."""

from __future__ import annotations

import re

from opgrid_adapter import CrashError, SetupError, UnsupportedError
from opgrid_adapter.verdicts import VerdictError

from .placement import Row

_UNHANDLED = re.compile(r"Unhandled exception\. (.*?)(?=^ +at |\Z)", re.M | re.S)
_REFUSAL = re.compile(r"NotSupportedException|NotImplementedException|not support", re.I)
_SETUP_FAULT = re.compile(r".*(hostfxr|key 'K230'|\.sc: not found|inotify instances).*")
_STATEMENT = re.compile(r"^  %\d+ = (.*)", re.M)
_CALL = re.compile(r"(%?)(\w+)\((?:\w+Op\.(\w+))?")
# By the last pass, each fusion<k230> has become KPU instructions in such a wrapper.
_KPU_FUNCTION = re.compile(r"^  %(\w+) = prim_wrapper\(", re.M)
_NOTHING_COMPUTED = re.compile(r"%main = fn\(.*\n\{[^=]*\}\s*")
_NO_WORK = ("GetItem(", "(")


def layers(listing: str) -> list[Row]:
    """The listing has no node names, so a row is named after what it computes."""
    statements = _STATEMENT.findall(listing)
    if not statements and not _NOTHING_COMPUTED.fullmatch(listing):
        raise ValueError("nncase's listing is in an unknown form")
    on_kpu = set(_KPU_FUNCTION.findall(listing))
    return [_row(text, on_kpu) for text in statements if not text.startswith(_NO_WORK)]


def _row(statement: str, on_kpu: set[str]) -> Row:
    call = _CALL.match(statement)
    if not call or (call[1] and call[2] not in on_kpu):
        raise ValueError(f"nncase's listing does not show where this runs: {statement}")
    function, op, operation = call.groups()
    return Row(operation or op, op, on_cpu=not function)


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
