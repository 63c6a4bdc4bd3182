"""Timing, and the rows that the benchmarks print."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support.program import PROGRAM, Opgrid, installed_python

CORES = len(os.sched_getaffinity(0))
# opgrid sets it for its toolchains, so the peers get it too.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@dataclass
class Settings:
    models: Path
    scratch: Path
    runs: int
    # About how long one pass of a slow peer may take.
    peer_seconds: float

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def opgrid(self):
        """With nothing cached, and no farm running."""
        return Opgrid(self.folder())


def timed(work, *arguments, **options):
    """The seconds that it takes, and what it returns."""
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def quietly(*command, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
    return subprocess.run(list(map(str, command)), check=False, **options)


def on_all_cores(work, items):
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, items))


def extrapolate(work, items, seconds, seed):
    """The time for `work` on all items, from as many as fit into `seconds`, in a seeded order."""
    deadline = time.perf_counter() + seconds
    shuffled = random.Random(seed).sample(items, len(items))
    times = on_all_cores(
        lambda item: timed(work, item)[0] if time.perf_counter() < deadline else None, shuffled
    )
    return statistics.mean(each for each in times if each is not None) * len(items) / CORES


def python_of(toolchain):
    """The interpreter of a built-in toolchain, so that a peer runs the very same library."""
    release = toolchain.partition(":")[0]
    quietly(PROGRAM, "toolchains", "install", release).check_returncode()
    return installed_python(toolchain)


def spread(values, unit=""):
    """The median, then the least and the greatest."""
    middle, least, most = statistics.median(values), min(values), max(values)
    decimals = 0 if middle >= 100 else 1 if middle >= 10 else 2
    return f"{middle:,.{decimals}f}{unit} ({least:,.{decimals}f} to {most:,.{decimals}f})"


def print_row(work, peer, pairs, unit=" s", *, ours_over_theirs=False):
    """Each pair is our figure and the peer's, measured one after the other."""
    ours, theirs = zip(*pairs, strict=True)
    ratios = [a / b if ours_over_theirs else b / a for a, b in pairs]
    cells = (work, peer, spread(ours, unit), spread(theirs, unit), spread(ratios))
    print("|", " | ".join(cells), "|", flush=True)
