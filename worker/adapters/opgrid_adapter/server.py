"""The request loop."""

from __future__ import annotations

import ctypes
import faulthandler
import json
import math
import os
import sys
import traceback
from dataclasses import asdict
from typing import Any, Callable, Mapping, Protocol

from .case import Accepted, Case, Layer, Settings
from .values import write_values
from .verdicts import VerdictError

_LONGEST_MESSAGE = 16_000
_MOST_BYTES_OF_LAYERS = 2 << 20


class Adapter(Protocol):
    def run(self, case: Case) -> Accepted: ...


class _Channel:
    """Keeps standard input and output to itself, out of the reach of the tool and its children."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._answers = os.fdopen(os.dup(1), "w")
        self._libc = ctypes.CDLL(None)
        self._id = ""
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        # One stream keeps the log and the answers in order, whatever carries them.
        os.dup2(1, 2)

    def receive(self) -> dict[str, Any]:
        line = self._requests.readline()
        if not line:
            sys.exit()
        request: dict[str, Any] = json.loads(line)
        self._id = request["id"]
        return request

    def send(self, answer: dict[str, Any]) -> None:
        # Output that is still buffered would land in the next case's log.
        sys.stdout.flush()
        sys.stderr.flush()
        self._libc.fflush(None)
        print(f"opgrid:{self._id} {json.dumps(answer)}", file=self._answers, flush=True)


def serve(start: Callable[[Settings], Adapter]) -> None:
    """Answers requests until the input ends."""
    channel = _Channel()
    faulthandler.enable()
    hello = channel.receive()
    try:
        keys = ("version", "target", "variant", "options", "for_board")
        adapter = start(Settings(**{key: hello[key] for key in keys if key in hello}))
    except Exception as error:
        traceback.print_exc()
        channel.send({"error": _describe(error)})
        return
    channel.send({})

    home = os.getcwd()
    while True:
        case = Case(channel.receive(), channel.send)
        os.chdir(case.folder)
        answer = _try(adapter, case)
        answer["contained"] = getattr(adapter, "forks_for_each_case", False)
        os.chdir(home)
        channel.send(answer)


def _try(adapter: Adapter, case: Case) -> dict[str, Any]:
    try:
        accepted = adapter.run(case)
        outputs = write_values(accepted.outputs, case.folder / "opgrid_output")
        measures = _known(accepted.measures)
        layers = _describe_layers(accepted.layers) if case.whole_model else []
    except VerdictError as error:
        if error.__cause__:
            traceback.print_exc()
        return {**error.answer(), "message": _valid_text(str(error))}
    except Exception as error:
        traceback.print_exc()
        return {"verdict": "error", "message": f"the adapter failed: {_describe(error)}"}
    return {
        "verdict": "pass",
        "evidence": accepted.evidence,
        "outputs": outputs,
        "more_outputs": case.more_outputs,
        "calibrated": case.calibrated,
        "on_cpu": [asdict(node) for node in accepted.on_cpu],
        "doubt": accepted.doubt,
        "measures": measures,
        "layers": layers,
        "times_us": case.times_us,
        "warnings": [_valid_text(line) for line in accepted.warnings],
    }


def _known(measures: Mapping[str, float | None]) -> dict[str, float]:
    return {
        name: float(number)
        for name, number in measures.items()
        if number is not None and math.isfinite(number)
    }


def _describe_layers(layers: list[Layer]) -> list[dict[str, Any]]:
    described = [
        {"node": _valid_text(each.node), "op": each.op, "measures": _known(each.measures)}
        for each in layers
    ]
    # An answer that is too long would cost the verdict.
    if len(json.dumps(described)) > _MOST_BYTES_OF_LAYERS:
        print(f"the figures of {len(layers)} layers are too many to pass on")
        return []
    return described


def _describe(error: Exception) -> str:
    return _valid_text(f"{type(error).__name__}: {error}")


def _valid_text(text: str) -> str:
    return text.strip()[:_LONGEST_MESSAGE].encode(errors="replace").decode()
