"""What MNN's converter and runtime print."""

from __future__ import annotations

import re

_STAMP = re.compile(r"^\[[\d:]+\] \S*:\d+: ", re.M)
_COMPLAINT = re.compile(r"^.*(?:not ?support|don't support|error|fail|can't).*", re.I | re.M)


def converted(log: str) -> bool:
    return "Converted Success!" in log and "These Op Not Support" not in log


def complaint(log: str) -> str:
    printed = _STAMP.sub("", log).strip()
    lines = dict.fromkeys(line.strip() for line in _COMPLAINT.findall(printed))
    return "\n".join(lines) or printed.rpartition("\n")[2] or "MNN failed without a message"
