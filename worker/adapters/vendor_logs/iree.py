"""What IREE's compiler and runtime say when they fail."""

from __future__ import annotations

import re

from opgrid_adapter import CrashError, SetupError, UnsupportedError
from opgrid_adapter.verdicts import VerdictError

_STATUS = re.compile(r"^Error code: (-?\d+)", re.M)
_ERROR = re.compile(r"^\S+ error: (.*)", re.M)
# The values' numbers and types would make one cause look like many.
_LISTED_OPERATOR = re.compile(r'%\S+ = "torch.operator".*? <\{name = "([^"]*)".*')
_CAUSE = re.compile(r"Assertion `.*' failed|^LLVM ERROR: .*|^UNREACHABLE .*", re.M)
_RUNTIME_STATUS = re.compile(r"\.c:\d+: [A-Z_]+;")
_KILLED = -9


def compiler_failure(text: str) -> VerdictError:
    """For the exception that holds the status and the output of iree-compile."""
    status = int(found[1]) if (found := _STATUS.search(text)) else 1
    if status == _KILLED:
        return SetupError("iree-compile was killed, as for a lack of memory")
    if status == 1 and (error := _ERROR.search(text)):
        return UnsupportedError(_LISTED_OPERATOR.sub(r"\1", error[1]))
    end = f"died of signal {-status}" if status < 0 else f"exited with status {status}"
    return CrashError("\n".join([f"iree-compile {end}", *_CAUSE.findall(text)[:1]]))


def is_runtime_status(text: str) -> bool:
    """Any other exception comes from passing tensors in or out."""
    return bool(_RUNTIME_STATUS.search(text))
