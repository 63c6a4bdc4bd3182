"""Surveys each toolchain from an empty cache, and prints its row of docs/survey-results.md."""

import argparse
import json
import re
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from measuring import quietly

from support.program import PROGRAM, Opgrid
from support.tools import processes_of

STATES = ("works", "limited", "cpu", "fails", "unknown")
PROGRAMS = ("opgrid", "opgrid-coordinator", "opgrid-graph", "opgrid-worker", "redis-server")


def note_peaks(home: Path, peaks: Counter[str]) -> None:
    for pid in processes_of(home):
        with suppress(OSError, IndexError):
            name = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[0].split(" ")[0]
            kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
            peaks[Path(name).name] = max(peaks[Path(name).name], int(kibibytes) // 1024)


def measure(folder: Path, toolchain: str, depth: str) -> None:
    quietly(PROGRAM, "toolchains", "install", toolchain, "onnx-reference").check_returncode()
    opgrid, peaks = Opgrid(folder), Counter[str]()
    start = time.perf_counter()
    flags = ("-t", toolchain, "--depth", depth, "--json", "survey.json")
    with (
        open(folder / "printed", "w") as printed,
        opgrid.start("survey", *flags, stdout=printed, stderr=printed) as client,
    ):
        while client.poll() is None:
            note_peaks(opgrid.home, peaks)
            time.sleep(0.1)
    seconds = time.perf_counter() - start
    report = json.loads((folder / "survey.json").read_text())
    ((name, totals),) = report["survey"]["totals"].items()
    counts = [totals["operators"][state] for state in STATES]
    counts += [totals["causes"][verdict] for verdict in ("mismatch", "crash")]
    print(f"| `{name}` |", " | ".join(map(str, counts)), "|")
    print(f"  {len(report['cases'])} cases in {seconds:.0f} s, {report['status']}; peak MiB:")
    print("  " + ", ".join(f"{program} {peaks[program]}" for program in PROGRAMS), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchains", nargs="+")
    parser.add_argument("--depth", default="quick")
    options = parser.parse_args()
    for toolchain in options.toolchains:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), toolchain, options.depth)


if __name__ == "__main__":
    main()
