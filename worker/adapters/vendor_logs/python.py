"""What the traceback of a tool written in Python says about who is at fault."""

from __future__ import annotations

import re
from contextlib import contextmanager
from typing import Iterator

from opgrid_adapter import Isolated, SetupError, ToolError
from opgrid_adapter.verdicts import VerdictError

_SETUP_FAULT = re.compile(
    r"^(ModuleNotFound|Import)Error: .*|No space left on device|Too many open files"
    r"|(MemoryError|OutOfMemoryException|Unable to allocate|Cannot allocate memory|bad_alloc)\b.*",
    re.M,
)
_SLIP = re.compile(
    r"^(Attribute|Index|Key|Name|Recursion|Type|UnboundLocal|ZeroDivision)Error\b.*", re.M
)


def setup_fault(traceback: str) -> str | None:
    found = _SETUP_FAULT.search(traceback)
    return found[0] if found else None


@contextmanager
def setup_faults(tool: Isolated) -> Iterator[None]:
    """Keeps a call that failed for want of memory, disk or a package from being blamed."""
    try:
        yield
    except (ToolError, VerdictError) as error:
        trace = error.trace if isinstance(error, ToolError) else ""
        fault = setup_fault(f"{trace}\n{error}\n{tool.log}")
        if fault:
            raise SetupError(fault) from None
        raise


def slip(traceback: str) -> str | None:
    """An exception of a kind that nobody raises to refuse a model."""
    found = _SLIP.search(traceback)
    return found[0] if found else None
