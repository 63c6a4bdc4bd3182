"""onnx.reference, the Python implementation that ships with ONNX."""

from __future__ import annotations

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from opgrid_adapter import Accepted, Case, Settings, serve


class OnnxReferenceAdapter:
    def __init__(self, settings: Settings):
        settings.expect_version(onnx.__version__)
        # Overflow and NaN are answers here, not accidents.
        np.seterr(all="ignore")

    def run(self, case: Case) -> Accepted:
        names, feeds = list(case.output_types), case.inputs
        # It has no error type of its own, so every exception is a refusal.
        with case.stage("import", Exception):
            evaluator = ReferenceEvaluator(onnx.load(case.model))
        with case.stage("run", Exception):
            outputs = evaluator.run(names, feeds)
        return Accepted("executed", dict(zip(names, outputs)))


if __name__ == "__main__":
    serve(OnnxReferenceAdapter)
