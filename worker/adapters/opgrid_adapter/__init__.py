"""What every Python adapter shares. docs/adapter-protocol.md describes the protocol."""

from .case import Accepted, Case, OnCpu, Settings
from .server import serve
from .verdicts import CrashError, InconclusiveError, UnsupportedError

__all__ = [
    "Accepted",
    "Case",
    "CrashError",
    "InconclusiveError",
    "OnCpu",
    "Settings",
    "UnsupportedError",
    "serve",
]
