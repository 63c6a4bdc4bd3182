"""ONNX Runtime on the CPU, optimising as it does by default, since that is what users ship."""

from __future__ import annotations

from typing import Any

import onnxruntime

from onnxruntime_binding import REFUSALS, check_types
from opgrid_adapter import Accepted, Case, Settings, UnsupportedError, serve
from vendor_logs.onnxruntime import refusal


class OnnxRuntimeAdapter:
    def __init__(self, settings: Settings):
        settings.expect_version(onnxruntime.__version__)
        onnxruntime.disable_telemetry_events()
        self._options = onnxruntime.SessionOptions()
        # The worker decides how many cases run at once.
        self._options.intra_op_num_threads = 1

    def run(self, case: Case) -> Accepted:
        try:
            with case.stage("import", *REFUSALS):
                session = onnxruntime.InferenceSession(
                    str(case.model), self._options, providers=["CPUExecutionProvider"]
                )
        except UnsupportedError as error:
            print(error)
            raise refusal(str(error)) from None

        check_types(case)
        names, feeds = list(case.output_types), case.inputs

        def run(inputs: dict[str, Any]) -> dict[str, Any]:
            with case.stage("run", *REFUSALS):
                return dict(zip(names, session.run(names, inputs)))

        outputs = run(feeds)
        case.run_more(run)
        case.time(lambda: session.run(names, feeds))
        return Accepted("executed", outputs)


if __name__ == "__main__":
    serve(OnnxRuntimeAdapter)
