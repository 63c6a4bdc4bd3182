"""Runs model.onnx on the input files that are its arguments, with ONNX Runtime on the CPU."""

from __future__ import annotations

import sys

import numpy as np
import onnxruntime

from tensor_files import print_times, read_input, write_outputs


def main() -> None:
    onnxruntime.disable_telemetry_events()
    inputs = [read_input(file) for file in sys.argv[1:]]
    try:
        session = onnxruntime.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
        for output in session.get_outputs():
            # The binding would fail on such a type, or hand over its bits as integers.
            dtype = output.type[len("tensor(") : -1]
            if dtype not in np.sctypeDict and dtype != "float":
                sys.exit(f"inconclusive: the Python binding passes no {output.type}")
        names = [value.name for value in session.get_inputs()]
        feed = dict(zip(names, inputs))
        outputs = session.run(None, feed)
    except MemoryError:
        raise
    except Exception as error:
        # Its refusals have no common base class, and a traceback would read as a crash.
        sys.exit(f"error: {error}")
    write_outputs(outputs)
    print_times(lambda: session.run(None, feed))


if __name__ == "__main__":
    main()
