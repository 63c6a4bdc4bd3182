"""What ONNX Runtime's Python binding raises, and what it cannot pass."""

from __future__ import annotations

import numpy as np
from onnxruntime.capi import onnxruntime_pybind11_state as native

from opgrid_adapter import Case, InconclusiveError

REFUSALS: tuple[type[Exception], ...] = (
    RuntimeError,
    *(v for v in vars(native).values() if isinstance(v, type) and issubclass(v, Exception)),
)
# Not np.sctypeDict, to which the onnx package adds its own types.
_NUMPY_TYPES = {np.dtype(code).name for code in np.typecodes["All"]}


def check_types(case: Case) -> None:
    """The binding would fail on the others, or hand over their bits as if they were integers."""
    for dtype in (*case.input_types.values(), *case.output_types.values()):
        if dtype not in (None, "string") and dtype not in _NUMPY_TYPES:
            raise InconclusiveError(f"the Python binding passes no {dtype} tensor")
