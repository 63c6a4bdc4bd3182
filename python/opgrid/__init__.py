"""Tests ONNX models on NPU toolchains. Each function runs the command `opgrid`, and reads its JSON.

    report = opgrid.submit(opgrid.EXAMPLES / "denoiser.onnx", toolchains=["opencv@4.13.0"])
    print(report)

The manual is docs/python.md.
"""

from pathlib import Path

from opgrid._commands import assert_works, cancel, diff, fix, log, report, runs, submit, survey
from opgrid._errors import Error, IncompleteError, InputError
from opgrid._launcher import DATA
from opgrid._results import Diff, Fix, Report

#: The folder of the manual's example files.
EXAMPLES = Path(DATA, "examples")

__all__ = [
    "EXAMPLES",
    "Diff",
    "Error",
    "Fix",
    "IncompleteError",
    "InputError",
    "Report",
    "assert_works",
    "cancel",
    "diff",
    "fix",
    "log",
    "report",
    "runs",
    "submit",
    "survey",
]
