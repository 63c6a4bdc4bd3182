"""A wall clock that a test can step, for the programs that it starts with libfaketime."""

from pathlib import Path

from support.dependencies import missing


class Clock:
    def __init__(self, folder):
        found = [*Path("/usr/lib").glob("*/faketime/libfaketime.so.1")]
        self._file = folder / "clock"
        self.environment = {
            "LD_PRELOAD": str(found[0] if found else missing("libfaketime")),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }
        self.set(0)

    def set(self, seconds_ahead):
        """It takes effect within two seconds."""
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{seconds_ahead:+d}\n")
        draft.replace(self._file)
