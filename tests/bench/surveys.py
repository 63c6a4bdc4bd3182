"""Surveys each toolchain from an empty cache, and prints its row of docs/survey-results.md."""

import argparse
import json
import os
import re
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from measuring import quietly
from reproducing import reproduces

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


def measure(opgrid: Opgrid, toolchain: str, depth: str) -> None:
    quietly(PROGRAM, "toolchains", "install", toolchain, "onnx-reference").check_returncode()
    folder, peaks = opgrid.folder, Counter[str]()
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


def reproduce(opgrid: Opgrid, most: int) -> None:
    """Tries the first case of each cause of a wrong result, and then of a crash."""
    report = json.loads((opgrid.folder / "survey.json").read_text())
    ((toolchain, support),) = report["support"].items()
    cases = {case["id"]: case for case in report["cases"]}
    limits = [limit for entry in support.values() for limit in entry["limits"] if limit["cases"]]
    causes: dict[int, dict] = {}
    for verdict in ("mismatch", "crash"):
        for limit in limits:
            if limit["verdict"] == verdict:
                causes.setdefault(limit["cause"], cases[limit["cases"][0]])

    def shows_again(case: dict) -> bool:
        return reproduces(opgrid, report["run"], toolchain, case["id"], case["results"][toolchain])

    tried = list(causes.values())[:most]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        others = [
            case for case, same in zip(tried, pool.map(shows_again, tried), strict=True) if not same
        ]
    print(f"  {len(tried) - len(others)} of {len(tried)} causes were reproduced", flush=True)
    for case in others:
        message = " ".join(case["results"][toolchain]["message"].split())
        print(f"  read the log of {case['id']}, {case['op']}: {message[:160]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchains", nargs="+")
    parser.add_argument("--depth", default="quick")
    parser.add_argument("--reproduce", type=int, default=0, help="the most causes to try outside")
    parser.add_argument("--keep", type=Path, help="a folder for the reports, reproducers and logs")
    options = parser.parse_args()
    for toolchain in options.toolchains:
        with tempfile.TemporaryDirectory() as scratch:
            opgrid = Opgrid((options.keep or Path(scratch)).resolve() / toolchain.replace(":", "-"))
            opgrid.folder.mkdir(parents=True, exist_ok=True)
            # A kept survey is not made again, since its time would be that of the cache.
            if not (opgrid.folder / "survey.json").exists():
                measure(opgrid, toolchain, options.depth)
            if options.reproduce:
                reproduce(opgrid, options.reproduce)


if __name__ == "__main__":
    main()
