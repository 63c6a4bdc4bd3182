"""Exceptions that end a case with a verdict. Any other exception is a fault of the adapter."""

from __future__ import annotations

from typing import Literal


class VerdictError(Exception):
    verdict: str

    def answer(self) -> dict[str, object]:
        return {"verdict": self.verdict}


class UnsupportedError(VerdictError):
    """The tool reported an error."""

    verdict = "unsupported"

    def __init__(self, message: str, refused_for: Literal["version", "context"] | None = None):
        super().__init__(message)
        self.refused_for = refused_for

    def answer(self) -> dict[str, object]:
        reason = {"refused_for": self.refused_for} if self.refused_for else {}
        return {**super().answer(), **reason}


class CrashError(VerdictError):
    """The tool failed inside, in a way that it did not mean to."""

    verdict = "crash"


class InconclusiveError(VerdictError):
    """The binding or the adapter cannot put this case to the tool."""

    verdict = "inconclusive"


class SetupError(VerdictError):
    """The tool failed for want of something in its environment, which is not its fault."""

    verdict = "error"
