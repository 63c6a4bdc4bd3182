"""Runs a compiled file on Sophgo's simulator.

That is done in a new program, since the library path decides which chip is simulated. The tool's
own model_runner changes a link in its package instead, under everyone who simulates another chip.
"""

from __future__ import annotations

import os
import subprocess
import sys
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

import numpy as np

#: Of the chips that take a .bmodel. The others take a .cvimodel, and have no float16.
BM_SIMULATORS = {"bm1684x": "bm1684x", "bm1688": "bm1688", "cv186x": "bm1688"}


def narrowed(value: Any) -> Any:
    """The importer makes int32 of int64, float32 of all other types, and a vector of a scalar."""
    is_index = value.dtype.name in ("int32", "int64")
    return np.atleast_1d(value).astype(np.int32 if is_index else np.float32)


class Simulator:
    """Needs the variables that importing tpu_mlir sets, and writes into the working folder."""

    def __init__(self, compiled: Path, target: str):
        link = Path("libcmodel.so")
        link.unlink(missing_ok=True)
        if target in BM_SIMULATORS:
            link.symlink_to(f"{os.environ['TPUC_ROOT']}/lib/libcmodel_{BM_SIMULATORS[target]}.so")
        self._calls, calls = Pipe()
        with calls:
            self._process = subprocess.Popen(
                [sys.executable, __file__, str(compiled), target, str(calls.fileno())],
                env={**os.environ, "LD_LIBRARY_PATH": f".:{os.environ['LD_LIBRARY_PATH']}"},
                pass_fds=[calls.fileno()],
            )

    def run(self, inputs: dict[str, Any]) -> list[Any]:
        """A .cvimodel gives each output four axes. Raises CalledProcessError."""
        try:
            self._calls.send({name: narrowed(value) for name, value in inputs.items()})
            return list(self._calls.recv())
        except (EOFError, ConnectionError):
            raise subprocess.CalledProcessError(self._process.wait(), "the simulator") from None


def _serve(compiled: str, target: str, calls: Connection) -> None:
    from utils.lowering import bf16_to_fp32, lowering

    if target in BM_SIMULATORS:
        import pyruntime_bm

        model = pyruntime_bm.Model(compiled, 0, "")
        net = model.Net(model.networks[0])
    else:
        import pyruntime_cvi

        net = pyruntime_cvi.Model(compiled, output_all_tensors=False)
    while True:
        inputs = calls.recv()
        for x in net.inputs:
            x.data[...] = lowering(inputs[x.name], x.dtype, x.data.shape, x.qzero_point, x.qscale)
        if target in BM_SIMULATORS:
            # Only this call tells how much a NonZero or a NonMaxSuppression has found.
            shapes = net.forward_dynamic([x.data.shape for x in net.inputs])
        else:
            net.forward()
            shapes = [y.data.shape for y in net.outputs]
        outputs = []
        for y, shape in zip(net.outputs, shapes):
            values = y.data.ravel()[: int(np.prod(shape))].reshape(shape)
            if y.dtype in ("i8", "u8") and y.qscale:
                values = (values.astype(np.float32) - y.qzero_point) * np.float32(y.qscale)
            outputs.append(bf16_to_fp32(values) if y.dtype == "bf16" else values)
        calls.send(outputs)


if __name__ == "__main__":
    try:
        _serve(sys.argv[1], sys.argv[2], Connection(int(sys.argv[3])))
    except EOFError:
        # The simulator sleeps for seconds in an orderly end.
        os._exit(0)
