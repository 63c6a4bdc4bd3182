"""ONNX Runtime's exceptions."""

from __future__ import annotations

import re

from opgrid_adapter import UnsupportedError

# Where it was built, and a C++ signature, come before the cause.
_SOURCE_LOCATION = re.compile(r"/\S+\.(?:cc|h):\d+ (?:[^()]*\([^()]*\)(?: const)? )?")
_REFUSED_VERSION = re.compile(
    r"Unsupported model IR version|only \*guarantees\* support for models stamped"
)


def refusal(text: str) -> UnsupportedError:
    message = _SOURCE_LOCATION.sub("", text)
    return UnsupportedError(message, "version" if _REFUSED_VERSION.search(message) else None)
