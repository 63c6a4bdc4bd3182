"""What nncase prints, and the listing that it dumps of a compiled model."""

from __future__ import annotations

import re

from opgrid_adapter import CrashError, SetupError, UnsupportedError
from opgrid_adapter.verdicts import VerdictError

from .placement import Row

_UNHANDLED = re.compile(r"Unhandled exception\. (.*?)(?=^ +at |\Z)", re.M | re.S)
_REFUSAL = re.compile(r"NotSupportedException|NotImplementedException|not support", re.I)
_SETUP_FAULT = re.compile(r".*(hostfxr|key 'K230'|\.sc: not found|inotify instances).*")
# A call of a function, which the KPU runs, begins with %.
_CALL = re.compile(r"^  %\d+ = (%?)(\w+)\((?:\w+Op\.(\w+))?", re.M)
_NO_WORK = {"GetItem"}


def layers(listing: str) -> list[Row]:
    """The listing has no node names, so a row is named after what it computes."""
    return [
        Row(operation or op, op, on_cpu=not function)
        for function, op, operation in _CALL.findall(listing)
        if op not in _NO_WORK
    ]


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
