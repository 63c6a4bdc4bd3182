"""Runs the built program as a user would."""

import json
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPGRID_BUILD", ROOT / ".build"))
PROGRAM = BUILD / "bin" / "opgrid"
AWKWARD_MODELS = ROOT / "tests/models/awkward"
FAULT_MODELS = ROOT / "tests/models/faults"
REPORT_MODELS = ROOT / "tests/models/reports"
# Holds models/ and npu/. Other people own those files, so they are not in the repository.
TEST_MODELS = Path(os.environ.get("OPGRID_TEST_MODELS", ROOT.parent / "shared"))


def installed_python(toolchain):
    """The interpreter of a built-in toolchain that has been installed."""
    default = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "opgrid"
    name = re.split("[:+]", toolchain)[0].replace("@", "-")
    found = Path(os.environ.get("OPGRID_CACHE", default)).glob(f"toolchains/{name}-*/bin/python")
    return max(found, key=lambda path: path.lstat().st_mtime)


class Opgrid:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.environment = {**os.environ, "OPGRID_HOME": str(self.home)}

    def start(self, *arguments, **options):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            **{**defaults, **options},
        )

    def run(self, *arguments, status=None, timeout=900):
        with self.start(*arguments) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert status is None or process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def submit(self, *arguments, **options):
        """Returns the finished process, with the JSON report as its `report`."""
        path = self.folder / "report.json"
        path.unlink(missing_ok=True)
        done = self.run("submit", *arguments, "--json", path, **options)
        done.report = json.loads(path.read_text()) if path.exists() else None
        return done
