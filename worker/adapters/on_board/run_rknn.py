"""Runs model.rknn with rknn-toolkit-lite2, on the inputs that rknn_adapter.py left in feed/."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
from rknnlite.api import RKNNLite

from tensor_files import print_times, write_outputs


def main() -> None:
    files = sorted(Path("feed").glob("*.npy"), key=lambda file: int(file.stem))
    feed = [np.atleast_1d(np.load(file)) for file in files]
    # The runtime takes a 4-D input only as NHWC.
    feed = [np.ascontiguousarray(x.transpose(0, 2, 3, 1) if x.ndim == 4 else x) for x in feed]

    rknn = RKNNLite()
    # These calls log what went wrong, and raise nothing.
    if rknn.load_rknn("model.rknn") != 0 or rknn.init_runtime() != 0:
        sys.exit("the runtime did not load the model")
    outputs = rknn.inference(inputs=feed)
    if outputs is None:
        rknn.release()
        sys.exit("the runtime did not run the model")
    write_outputs(outputs)

    def infer() -> None:
        if rknn.inference(inputs=feed) is None:
            raise RuntimeError("the runtime did not run the model again")

    print_times(infer)
    rknn.release()


if __name__ == "__main__":
    main()
