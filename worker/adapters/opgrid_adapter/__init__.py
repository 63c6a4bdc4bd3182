"""What every Python adapter shares. docs/adapter-protocol.md describes the protocol."""

from .case import Accepted, Case, Layer, OnCpu, Settings, refuse_empty
from .isolated import Isolated, ToolDiedError, ToolError
from .server import serve
from .timing import time_runs
from .verdicts import CrashError, InconclusiveError, SetupError, UnsupportedError

__all__ = [
    "Accepted",
    "Case",
    "CrashError",
    "InconclusiveError",
    "Isolated",
    "Layer",
    "OnCpu",
    "Settings",
    "SetupError",
    "ToolDiedError",
    "ToolError",
    "UnsupportedError",
    "refuse_empty",
    "serve",
    "time_runs",
]
