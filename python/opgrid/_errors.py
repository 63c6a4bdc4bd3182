"""The exceptions. A toolchain that fails is a result, and raises none of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opgrid._results import Diff, Fix, Report


class Error(Exception):
    """The base of opgrid's exceptions."""


class InputError(Error, ValueError):
    """Bad usage, or no usable input: the command's exit status 2."""


class IncompleteError(Error):
    """opgrid could not finish its work: the command's exit status 3."""

    def __init__(self, message: str, result: Report | Fix | Diff | None = None) -> None:
        super().__init__(message)
        #: What it found out before that, if anything.
        self.result = result
