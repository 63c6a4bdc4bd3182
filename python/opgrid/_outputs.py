"""Reads the arrays that --save-outputs and a bundle's run.py write."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict

if TYPE_CHECKING:
    from numpy.typing import NDArray

#: By the name of the tensor.
Arrays = Dict[str, "NDArray[Any]"]

LONGEST_NAME = 60


def as_file_name(name: str) -> str:
    """As cli/output/saved_outputs.cc names the folder of a model or a toolchain."""
    name = re.sub(r'^\.|[/\\:*?"<>|\x00-\x1f\x7f-\x9f]', "_", name)
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def read_arrays(file: Path) -> Arrays:
    import numpy as np

    with np.load(file, allow_pickle=False) as archive:
        return dict(archive)


def read_outputs(folder: Path) -> dict[tuple[str, str], dict[str, Arrays]]:
    """By the file names of the model and the toolchain, then by sample."""

    def in_order_of_numbers(file: Path) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(12), file.name)

    outputs: dict[tuple[str, str], dict[str, Arrays]] = {}
    for file in sorted(folder.glob("*/*/*.npz"), key=in_order_of_numbers):
        model, toolchain = (
            part.encode(errors="surrogateescape").decode(errors="replace")
            for part in file.parts[-3:-1]
        )
        outputs.setdefault((model, toolchain), {})[file.stem] = read_arrays(file)
    return outputs
