"""Reads a board's inputs, and writes its outputs and times. docs/boards.md describes them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Callable, Iterable

import numpy as np


def read_input(file: str) -> Any:
    dtype, *sizes = Path(file).with_suffix(".type").read_text().split()
    if dtype not in np.sctypeDict:
        raise SystemExit(f"inconclusive: NumPy has no {dtype}")
    return np.fromfile(file, dtype).reshape([int(size) for size in sizes])


def write_outputs(outputs: Iterable[Any]) -> None:
    for index, output in enumerate(outputs):
        if not isinstance(output, np.ndarray) or output.dtype.kind in "OSU":
            raise SystemExit(f"inconclusive: output {index} is not a numeric tensor")
        Path(f"output_{index}.bin").write_bytes(output.tobytes())
        description = " ".join([output.dtype.name, *map(str, output.shape)])
        Path(f"output_{index}.type").write_text(description)


def print_times(run: Callable[[], object]) -> None:
    """Only if the worker has asked for them. The verdict never depends on it."""
    if not os.environ.get("OPGRID_TIME"):
        return
    try:
        # A user's recipe may not send this file.
        from timing import time_runs

        print("opgrid: times_us", *(f"{each:.1f}" for each in time_runs(run)))
    except Exception as error:
        print(f"it could not be timed: {error}")
