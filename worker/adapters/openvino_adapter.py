"""Intel's OpenVINO, on the CPU."""

from __future__ import annotations

import re
import sys
from typing import Any

from opgrid_adapter import Accepted, Case, InconclusiveError, Settings, UnsupportedError, serve

# Each layer of OpenVINO puts its own place in the source before the cause.
_PREAMBLE = re.compile(
    r"^(Exception from src/|Check '.*' failed at src/|FrontEnd API failed with|Summary:).*\n", re.M
)


class OpenVinoAdapter:
    def __init__(self, settings: Settings):
        # Importing openvino reports usage if it finds this package.
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        import openvino

        settings.expect_version(openvino.get_version().partition("-")[0])
        self._core = openvino.Core()

    def run(self, case: Case) -> Accepted:
        try:
            return self._run(case)
        except UnsupportedError as refusal:
            print(refusal)
            raise UnsupportedError(_PREAMBLE.sub("", str(refusal)) or str(refusal)) from None

    def _run(self, case: Case) -> Accepted:
        with case.stage("import", Exception):
            model = self._core.read_model(str(case.model))
        with case.stage("compile", RuntimeError):
            # Left alone, it computes in bfloat16 on processors that have it.
            options = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
            compiled = self._core.compile_model(model, "CPU", options)

        def bind(inputs: dict[str, Any]) -> dict[Any, Any]:
            return {port: inputs[_name_of(port, case)] for port in compiled.inputs}

        def run(inputs: dict[str, Any]) -> dict[str, Any]:
            feed = bind(inputs)
            with case.stage("run", RuntimeError):
                results = compiled.create_infer_request().infer(feed)
            # Outputs keep their order, but not always their names.
            return dict(zip(case.output_types, results.to_tuple()))

        outputs = run(case.tensors)
        case.run_more(run)
        if case.whole_model:
            request, first = compiled.create_infer_request(), bind(case.tensors)
            case.time(lambda: request.infer(first))
        return Accepted("executed", outputs)


def _name_of(port: Any, case: Case) -> str:
    """An input also answers to the names of the tensors that were optimised into it."""
    for name in case.input_types:
        if name in port.get_names():
            return name
    raise InconclusiveError(f"OpenVINO renamed an input to {sorted(port.get_names())}")


if __name__ == "__main__":
    serve(OpenVinoAdapter)
