"""What the traceback of a tool written in Python says about who is at fault."""

from __future__ import annotations

import re

_SETUP_FAULT = re.compile(
    r"^(ModuleNotFound|Import)Error: .*|(No space left on device|Too many open files)", re.M
)
_SLIP = re.compile(
    r"^(Attribute|Index|Key|Name|Recursion|Type|UnboundLocal|ZeroDivision)Error\b.*", re.M
)


def setup_fault(traceback: str) -> str | None:
    found = _SETUP_FAULT.search(traceback)
    return found[0] if found else None


def slip(traceback: str) -> str | None:
    """An exception of a kind that nobody raises to refuse a model."""
    found = _SLIP.search(traceback)
    return found[0] if found else None
