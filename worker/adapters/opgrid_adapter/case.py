"""What an adapter is given, and what it gives back."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Callable, Iterator, Literal

from .isolated import Isolated
from .timing import time_runs
from .values import read_values, write_values
from .verdicts import CrashError, InconclusiveError, UnsupportedError, VerdictError


@dataclass(frozen=True)
class Settings:
    """From the toolchain's id and recipe."""

    version: str
    target: str
    variant: str
    options: dict[str, Any]
    #: What the adapter compiles goes on to a board, so a simulator's failure need not end a case.
    for_board: bool = False

    def expect_version(self, installed: str) -> None:
        """Keeps one version's results from being filed under another. A reproducer names none."""
        if not self.version:
            print(f"version {installed}")
        elif installed != self.version:
            raise RuntimeError(f"version {installed} is installed, not {self.version}")


class Case:
    """One model to try. Its folder is the working directory."""

    def __init__(self, request: dict[str, Any], announce: Callable[[dict[str, Any]], None]):
        self.folder = Path(request["folder"])
        self.model: Path = self.folder / request["model"]
        #: The type names of tensors, and None for other values and where the type is unknown.
        self.input_types: dict[str, str | None] = _types_by_name(request["inputs"])
        self.output_types: dict[str, str | None] = _types_by_name(request["outputs"])
        #: Values for the recipe's `tunable` options. Empty for the ordinary settings.
        self.options: dict[str, Any] = request.get("options", {})
        #: Compile as for shipping, and not as fast as the tool can.
        self.optimise: bool = request.get("optimise", False)
        #: Only a whole model is timed, and has its layers kept.
        self.whole_model: bool = request.get("whole_model", False)
        #: What the answer says beyond the adapter's `Accepted`.
        self.more_outputs: list[list[dict[str, Any]]] = []
        self.calibrated = 0
        self.times_us: list[float] = []
        self._inputs = request["inputs"]
        self._more_inputs = request.get("more_inputs", [])
        self._calibration = request.get("calibration", [])
        self._announce = announce

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """Read on demand, so that a tool may refuse a model whose inputs Python cannot hold."""
        return read_values(self._inputs, self.folder)

    def calibration(self) -> Iterator[dict[str, Any]]:
        """The samples to take ranges from, read one at a time. Without any, the case's inputs."""
        self.calibrated = len(self._calibration)
        for sample in self._calibration or [self._inputs]:
            yield read_values(sample, self.folder)

    def run_more(self, run: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Puts each further sample through the compiled model. `run` gives outputs by name.

        An adapter that does not call this gets each of them as a case of its own.
        """
        self.more_outputs = [
            write_values(run(read_values(sample, self.folder)), self.folder / f"opgrid_more_{at}")
            for at, sample in enumerate(self._more_inputs)
        ]

    def time(self, run: Callable[[], object]) -> None:
        """Times a whole model, after it has given its outputs. Never call it for a simulator.

        `run` should do one inference, and no more.
        """
        self._keep_times(lambda: time_runs(run))

    def time_in(self, tool: Isolated, *arguments: Any) -> None:
        """The same for a tool in a process of its own, whose method `time` calls `time_runs`."""
        self._keep_times(lambda: tool.call("time", *arguments))

    def _keep_times(self, measure: Callable[[], list[float]]) -> None:
        if not self.whole_model:
            return
        try:
            self.times_us = measure()
        except Exception as error:
            # The verdict is about the first run.
            print(f"it could not be timed: {error}")

    @property
    def tensors(self) -> dict[str, Any]:
        """The inputs, for a binding that takes nothing but numeric tensors."""
        for name, dtype in self.input_types.items():
            if dtype in (None, "string"):
                raise InconclusiveError(f"the binding takes only numeric tensors, unlike '{name}'")
        return self.inputs

    @contextmanager
    def stage(
        self, name: Literal["import", "compile", "run"], *refusals: type[Exception]
    ) -> Iterator[None]:
        """Surrounds calls into the tool, and nothing else: it is blamed for what they raise.

        An exception of a type in `refusals` is `unsupported`, and any other a `crash`.
        """
        self._announce({"stage": name})
        try:
            yield
        except (VerdictError, MemoryError):
            raise
        except refusals as error:
            raise UnsupportedError(str(error)) from None
        except Exception as error:
            raise CrashError(f"{type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class OnCpu:
    node: str
    op: str
    reason: str


@dataclass(frozen=True)
class Layer:
    """What the vendor says that one node costs, in named numbers such as `estimated_us`."""

    node: str
    op: str
    measures: dict[str, float]


@dataclass(frozen=True)
class Accepted:
    evidence: Literal["compiled", "simulated", "executed", "on_board"]
    outputs: dict[str, Any] = field(default_factory=dict)
    on_cpu: list[OnCpu] = field(default_factory=list)
    #: Why wrong outputs might be the binding's doing. Right ones still pass.
    doubt: str = ""
    #: Named numbers for the reports, such as `estimated_us`. None or NaN means unknown.
    measures: dict[str, float | None] = field(default_factory=dict)
    #: What the user should know although the tool went on, a plain line each.
    warnings: list[str] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)


def refuse_empty(tool: str, inputs: dict[str, Any]) -> None:
    """For a tool whose binding cannot take a tensor without elements."""
    for name, value in inputs.items():
        if value.size == 0:
            raise InconclusiveError(f"{tool} takes no empty input, such as '{name}'")


def _types_by_name(values: list[dict[str, Any]]) -> dict[str, str | None]:
    return {value["name"]: value.get("dtype") for value in values}
