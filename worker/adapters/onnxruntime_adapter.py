"""ONNX Runtime on the CPU, optimising as it does by default, since that is what users ship."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as native

from opgrid_adapter import Accepted, Case, InconclusiveError, Settings, UnsupportedError, serve

_REFUSALS: tuple[type[Exception], ...] = (
    RuntimeError,
    *(v for v in vars(native).values() if isinstance(v, type) and issubclass(v, Exception)),
)
# Where it was built, and a C++ signature, come before the cause.
_SOURCE_LOCATION = re.compile(r"/\S+\.(?:cc|h):\d+ (?:[^()]*\([^()]*\)(?: const)? )?")
_REFUSED_VERSION = re.compile(
    r"Unsupported model IR version|only \*guarantees\* support for models stamped"
)


class OnnxRuntimeAdapter:
    def __init__(self, settings: Settings):
        settings.expect_version(onnxruntime.__version__)
        onnxruntime.disable_telemetry_events()
        self._options = onnxruntime.SessionOptions()
        # The worker decides how many cases run at once.
        self._options.intra_op_num_threads = 1

    def run(self, case: Case) -> Accepted:
        try:
            with case.stage("import", *_REFUSALS):
                session = onnxruntime.InferenceSession(
                    str(case.model), self._options, providers=["CPUExecutionProvider"]
                )
        except UnsupportedError as error:
            print(error)
            message = _SOURCE_LOCATION.sub("", str(error))
            if _REFUSED_VERSION.search(message):
                raise UnsupportedError(message, refused_for="version") from None
            raise UnsupportedError(message) from None

        # The binding would fail on these, or hand over their bits as if they were integers.
        for dtype in (*case.input_types.values(), *case.output_types.values()):
            if dtype not in (None, "string") and dtype not in np.sctypeDict:
                raise InconclusiveError(f"the Python binding passes no {dtype} tensor")
        names, feeds = list(case.output_types), case.inputs

        def run(inputs: dict[str, Any]) -> dict[str, Any]:
            with case.stage("run", *_REFUSALS):
                return dict(zip(names, session.run(names, inputs)))

        outputs = run(feeds)
        case.run_more(run)
        return Accepted("executed", outputs)


if __name__ == "__main__":
    serve(OnnxRuntimeAdapter)
