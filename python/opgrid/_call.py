"""One run of the program: its options, its progress, its exit status, and Ctrl-C."""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opgrid import _launcher
from opgrid._arguments import Arguments, flag
from opgrid._errors import IncompleteError, InputError
from opgrid._options import ServerOptions

if TYPE_CHECKING:
    from opgrid._results import Diff, Fix, Report

BAD_INPUT = 2
#: The local farm's Redis may take 30 s to save its state.
SECONDS_TO_STOP = 60
SECONDS_TO_CANCEL = 15
MOST_LINES_IN_AN_ERROR = 20

SUBMITTED = re.compile(r"submitted run (\w+)")
#: Lines that say how far the work is, and so never why it failed.
PROGRESS = re.compile(
    r"\d+ of \d+ jobs? done|sharding \d+ model|starting toolchains$|generating cases$"
    r"|does .* work on |submitted run "
)


class Call:
    def __init__(self, options: Mapping[str, Any], scratch: Path) -> None:
        self.options = dict(options)
        self.scratch = scratch
        self.arguments = Arguments(scratch)
        self.json_file = scratch / "result.json"
        self.status = 0
        self.stdout = ""
        self._messages: deque[str] = deque(maxlen=MOST_LINES_IN_AN_ERROR)
        self._remote_run: str | None = None
        self._progress = self.options.pop("progress", True)
        self._environment = make_environment(self.options.pop("token", None))

    def run(self, *words: str, with_json: bool = False, last: Sequence[str] = ()) -> None:
        """Runs the program to its end. After any exception, nothing is left running.

        The words of `last` follow a "--", so they may look like flags.
        """
        arguments = [*words, *self.arguments.options(self.options)]
        if with_json:
            arguments.append(flag("json", self.json_file))
        if last:
            arguments += ["--", *last]
        with tempfile.TemporaryFile(dir=self.scratch) as stdout:
            # It stays in our process group, so that the terminal's signals reach it.
            with self._start(arguments, stdout) as process:
                try:
                    for line in process.stderr or ():
                        self._tell(self._note(line))
                    self.status = process.wait()
                except BaseException:
                    self._stop(process)
                    raise
            stdout.seek(0)
            self.stdout = self._as_text(stdout.read())

    def read_json(self) -> dict[str, Any]:
        """Raises if the program wrote none, or refused its input."""
        if self.status == BAD_INPUT or not self.json_file.exists():
            raise self._error(None)
        document: dict[str, Any] = json.loads(self.json_file.read_bytes())
        return document

    def check(self, result: Report | Fix | Diff | None = None, reasons: Iterable[str] = ()) -> None:
        """Raises unless the program has finished. Without a result, status 1 is a failure too."""
        if self.status != 0 and (self.status != 1 or result is None):
            self._messages.extend([each for each in reasons if each not in self._messages])
            raise self._error(result)

    def _error(self, result: Report | Fix | Diff | None) -> Exception:
        lines = list(self._messages)
        if self.status < 0:
            lines.append(f"opgrid was ended by signal {-self.status}")
        message = "\n".join(lines) or f"opgrid ended with status {self.status}"
        return InputError(message) if self.status == BAD_INPUT else IncompleteError(message, result)

    def _start(self, arguments: list[str], stdout: Any) -> subprocess.Popen[bytes]:
        # Without a buffer, so that no line is lost when _stop takes over the reading.
        return subprocess.Popen(
            [sys.executable, "-I", "-S", _launcher.__file__, str(os.getpid()), *arguments],
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=self._environment,
        )

    def _as_text(self, output: bytes) -> str:
        # The folder is gone when the user reads this.
        return output.replace(os.fsencode(f"{self.scratch}/"), b"").decode(errors="replace")

    def _note(self, output: bytes) -> str:
        line = self._as_text(output).rstrip("\n")
        message = re.sub("^opgrid: ", "", line)
        if submitted := SUBMITTED.match(message):
            self._remote_run = submitted[1]
        if not PROGRESS.match(message):
            self._messages.append(message)
        return line

    def _tell(self, line: str) -> None:
        if callable(self._progress):
            self._progress(line)
        elif self._progress:
            print(line, file=sys.stderr, flush=True)

    def _stop(self, process: subprocess.Popen[bytes]) -> None:
        process.terminate()
        for line in finish(process, SECONDS_TO_STOP).splitlines():
            self._note(line)
        if self._remote_run is None:
            return
        # The command leaves a farm's run going, but our caller never gets the run's id.
        cancel = ["cancel", self._remote_run, *self.arguments.options(server_options(self.options))]
        with self._start(cancel, subprocess.DEVNULL) as canceller:
            finish(canceller, SECONDS_TO_CANCEL)
        if canceller.returncode != 0:
            print(f"opgrid: run {self._remote_run} may still go on; cancel it", file=sys.stderr)


def finish(process: subprocess.Popen[bytes], seconds: float) -> bytes:
    """Gives the rest of its standard error. It is killed if time is up, or on another Ctrl-C."""
    try:
        return process.communicate(timeout=seconds)[1]
    except subprocess.TimeoutExpired:
        return b""
    finally:
        # The program's guards then end its children.
        process.kill()
        process.wait()


def server_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in ServerOptions.__annotations__}


def make_environment(token: str | None) -> dict[str, str]:
    environment = dict(os.environ)
    # Jupyter names a backend that only its own Python has, and a toolchain's Matplotlib then fails.
    environment.pop("MPLBACKEND", None)
    if token is not None:
        environment.pop("OPGRID_TOKEN_FILE", None)
        environment["OPGRID_TOKEN"] = token
    return environment


@contextlib.contextmanager
def prepare(options: Mapping[str, Any], known: type = ServerOptions) -> Iterator[Call]:
    """`known` is the TypedDict of the options that the function takes."""
    for name in options.keys() - known.__annotations__.keys():
        choices = ", ".join(sorted(known.__annotations__))
        raise TypeError(f"unexpected keyword argument '{name}'; the options are {choices}")
    if options.get("token") is not None and options.get("token_file") is not None:
        raise InputError("give token or token_file, not both")
    with tempfile.TemporaryDirectory(prefix="opgrid-python-") as scratch:
        yield Call(options, Path(scratch).absolute())
