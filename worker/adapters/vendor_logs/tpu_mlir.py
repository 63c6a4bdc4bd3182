"""What TPU-MLIR prints when it fails."""

from __future__ import annotations

import re

from opgrid_adapter import CrashError, UnsupportedError
from opgrid_adapter.verdicts import VerdictError

from . import python

_PROGRESS = re.compile(r"\r|^\[[# ]+\]|^process base group|^\[\d+\] \[DBG\]|^ +#\d+ 0x")
_FOLDERS = re.compile(r"/__w/tpu-mlir/tpu-mlir/|/(?:[\w.+-]+/)+(?=(?:lib|include)/)")
_UNREACHABLE = re.compile(r"^(.*)\nUNREACHABLE executed(?: at (\S+?):\d+)?!", re.M)
_OPERATION = re.compile(r'^\s*%\S+ = "t\w+\.(\w+)".* loc\("(.*)"\)\n(?=.*\nUNREACHABLE)', re.M)
_ASSERTION = re.compile(
    r"Assertion `.*' failed|^.*ASSERT.*|^terminate called .*(\n +what.*)?", re.M
)
_ERROR = re.compile(r"^(?:\S+:\d+|loc\(.*\)): error: (.*)", re.M)
_SIGNAL = re.compile(r"^(Aborted|Segmentation fault|Floating point exception|Bus error)\b", re.M)
_PYTHON_ASSERTION = re.compile(r"^ +(assert\b.*)\nAssertionError.*", re.M)
_EXCEPTION = re.compile(r"^(\w+Error|Exception)\b", re.M)
# The tool stops in the same way for a limit that it knows and for a fault. Only its words differ.
_KNOWN_LIMIT = re.compile(r"(?i)(un|not[ _]?|only |n't )(be )?(support|implement)|to be implement")
_NOTHING_TO_DO = "doesn't match function result type ('tensor<*x"


def for_user(log: str) -> str:
    """Without progress bars and native stacks."""
    return "".join(f"{line}\n" for line in log.split("\n") if line and not _PROGRESS.search(line))


def was_killed(log: str) -> bool:
    """The shell's word for a command that the kernel ended, for lack of memory."""
    return "\nKilled\n" in log


def failure(text: str, trace: str, log: str) -> VerdictError:
    """For an exception of one of the tool's commands."""
    if text.startswith("[!Error]"):
        return native_failure(log.rpartition("[Running]")[2], "the compiler failed")
    if assertion := _PYTHON_ASSERTION.search(trace):
        return _by_its_words(f"AssertionError: {text or assertion[1]}")
    if slip := python.slip(trace):
        return CrashError(slip)
    kind = _EXCEPTION.findall(trace)[-1:]
    return UnsupportedError(text or "".join(kind))


def native_failure(log: str, how: str) -> VerdictError:
    """For the end of the compiler or of the simulator. `how` is for one that left no word."""
    log = _FOLDERS.sub("", log)
    if found := _UNREACHABLE.search(log):
        operation = _OPERATION.search(log)
        place = "{} '{}'".format(*operation.groups()) if operation else found[2]
        return _by_its_words(f"{found[1].strip()} ({place})" if place else found[1])
    if found := _ASSERTION.search(log):
        return _by_its_words(" ".join(found[0].split()))
    if found := _SIGNAL.search(log):
        return CrashError(f"{how}: {found[1]}")
    if found := _ERROR.search(log):
        if _NOTHING_TO_DO in found[1]:
            return UnsupportedError(f"an output is only an input: {found[1]}", "context")
        return UnsupportedError(found[1])
    return CrashError(how)


def _by_its_words(message: str) -> VerdictError:
    return UnsupportedError(message) if _KNOWN_LIMIT.search(message) else CrashError(message)
