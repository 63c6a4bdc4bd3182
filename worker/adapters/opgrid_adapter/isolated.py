"""Runs a tool in a child process, so that what it prints can be read even if it dies."""

from __future__ import annotations

import ctypes
import os
import re
import signal
import sys
import traceback
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Callable, NoReturn

from .verdicts import CrashError, VerdictError

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LINE_BUFFERED = 1
# How C, C++, glog and .NET explain an abort.
_CAUSE = re.compile(
    r"^(?:.*Assertion .* failed.*|.*Check failed: .*|Process terminated\..*"
    r"|terminate called .*(?:\n +what\(\): .*)?)",
    re.M,
)
# Enough for .NET's stack, which follows the cause.
_LAST_LINES = 100
# Where the tool was built, which says nothing to its user.
_FOLDERS = re.compile(r"(?<![\w.])/(?:[\w.+-]+/)+(?=[\w.+-]+:\d)")


class ToolError(Exception):
    """The tool raised an exception. The text is that exception's."""

    trace = ""


class ToolDiedError(CrashError):
    """The child process ended during a call."""


class Isolated:
    """An object that lives in a forked child, with everything that the adapter has imported.

    The child's output, native or not, goes to the case's log as usual and is also kept in `log`.
    With `quiet` it is only kept. Fork only before the tool has started threads of its own.
    """

    def __init__(self, create: Callable[[], object], quiet: bool = False):
        self._quiet = quiet
        self._printed = bytearray()
        self._calls, calls = Pipe()
        self._output, output = os.pipe()
        _flush()
        self._pid = os.fork()
        if self._pid == 0:
            self._calls.close()
            os.close(self._output)
            _serve(create, calls, output)
        calls.close()
        os.close(output)

    def __enter__(self) -> Isolated:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return self._pid != 0

    @property
    def log(self) -> str:
        """What the latest call printed, without colours."""
        return _COLOUR.sub("", self._printed.decode(errors="replace"))

    def call(self, method: str, *arguments: Any, **options: Any) -> Any:
        """Calls a method of the object. Arguments, result and a VerdictError are pickled."""
        self._printed.clear()
        self._calls.send((method, arguments, options))
        watched: list[Any] = [self._output, self._calls]
        # The child prints before it answers, so its output is read first.
        while self._output in wait(watched):
            chunk = os.read(self._output, 1 << 16)
            if not chunk:
                watched.remove(self._output)
            self._printed += chunk
            if not self._quiet:
                sys.stdout.buffer.write(chunk)
                sys.stdout.buffer.flush()
        try:
            result, error, trace = self._calls.recv()
        except (EOFError, ConnectionResetError):
            end = _describe_end(self._reap())
            raise ToolDiedError("\n".join([end, *_cause_of_death(self.log)])) from None
        if isinstance(error, ToolError):
            error.trace = trace
        if error:
            print(trace, end="")
            raise error
        return result

    def close(self) -> None:
        if self.alive:
            os.kill(self._pid, signal.SIGKILL)
            self._reap()

    def _reap(self) -> int:
        _, status = os.waitpid(self._pid, 0)
        self._pid = 0
        self._calls.close()
        os.close(self._output)
        return status


def _describe_end(status: int) -> str:
    if not os.WIFSIGNALED(status):
        return f"the tool exited with status {os.WEXITSTATUS(status)}"
    cause = signal.Signals(os.WTERMSIG(status))
    if cause == signal.SIGKILL:
        # That is the kernel out of memory, which the worker must see to tell it from a fault.
        os.kill(os.getpid(), cause)
    return f"the tool died of {cause.name}"


def _cause_of_death(log: str) -> list[str]:
    # A tool may also print an assertion that it survives, so only the end of its log counts.
    end = "\n".join(log.partition("Fatal Python error")[0].splitlines()[-_LAST_LINES:])
    return [" ".join(_FOLDERS.sub("", cause).split()) for cause in _CAUSE.findall(end)[-1:]]


def _serve(create: Callable[[], object], calls: Connection, output: int) -> NoReturn:
    try:
        os.dup2(output, 1)
        os.dup2(output, 2)
        # A crash would lose what is still in a buffer.
        libc = ctypes.CDLL(None)
        libc.setvbuf(ctypes.c_void_p.in_dll(libc, "stdout"), None, _LINE_BUFFERED, 0)
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        tool = None
        while True:
            method, arguments, options = calls.recv()
            answer: tuple[Any, Exception | None, str]
            try:
                tool = create() if tool is None else tool
                answer = getattr(tool, method)(*arguments, **options), None, ""
            except MemoryError:
                answer = None, MemoryError(), ""
            except VerdictError as verdict:
                answer = None, verdict, ""
            except SystemExit as end:
                answer = None, ToolError(f"the tool exited with status {end.code}"), ""
            except Exception as error:
                answer = None, ToolError(str(error)), traceback.format_exc()
            _flush()
            calls.send(answer)
    except EOFError:
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.CDLL(None).fflush(None)
