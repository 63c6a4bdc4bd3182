"""Measures a farm with a deep queue. docs/benchmarks.md has the command and the results.

One model is submitted to all the toolchains with the real client, and sharded as any other. The
simulated workers begin once every job waits in Redis.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper

from support.farm import Farm
from support.program import PROGRAM, Opgrid
from support.redis_client import ask_redis, redis_info
from support.tools import wait_until

MB = 10**6


class Figures(NamedTuple):
    redis_per_job: float
    follow_up_jobs: int
    jobs_per_second: float
    seconds_to_end: float
    coordinator_peak: int
    slowest_call: float
    failed_calls: int


def write_model(path: Path, cases: int) -> None:
    """A chain in which each node is a case of its own."""
    nodes = [
        helper.make_node("LeakyRelu", [f"v{index}"], [f"v{index + 1}"], alpha=1 - index / 2**22)
        for index in range(cases)
    ]
    first, last = (helper.make_tensor_value_info(f"v{index}", 1, [4]) for index in (0, cases))
    graph = helper.make_graph(nodes, "chain", [first], [last])
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def count_waiting(farm: Farm, run: str, toolchains: int) -> int:
    keys = (f"opgrid:run:{run}:waiting:simulated@{index}" for index in range(toolchains))
    return sum(int(ask_redis(farm.redis_port, f"LLEN {key}")) for key in keys)


def peak_memory(pid: int) -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024


def measure(farm: Farm, jobs: int, workers: int, toolchains: int = 20, percent: int = 0) -> Figures:
    client, server = Opgrid(farm.folder), ("--server", farm.address)
    # The whole model is a job too.
    write_model(farm.folder / "chain.onnx", jobs // toolchains - 1)
    farm.start_redis()
    coordinator = farm.start_coordinator()
    empty = int(redis_info(farm.redis_port, "used_memory"))

    command = [
        PROGRAM.parent / "opgrid-load",
        farm.address,
        *map(str, (workers, toolchains, percent)),
    ]
    with (
        open(farm.folder / "meter", "w") as meter,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=meter, bufsize=0) as load,
    ):
        wait_until(lambda: int(ask_redis(farm.redis_port, "HLEN opgrid:workers")) == workers)
        flags = [f"--toolchain=simulated@{index}" for index in range(toolchains)]
        submitted = client.run("submit", "chain.onnx", *flags, *server, "--detach", status=0)
        run = submitted.stdout.strip()
        wait_until(lambda: time.sleep(0.2) or count_waiting(farm, run, toolchains) == jobs, 1800)
        queued = int(redis_info(farm.redis_port, "used_memory"))

        start = time.monotonic()
        load.stdin.write(b"go\n")
        unfinished = "ZCARD opgrid:unfinished"
        wait_until(lambda: time.sleep(0.2) or ask_redis(farm.redis_port, unfinished) == "0", 1800)
        to_end = time.monotonic() - start
    # This fetches the whole report.
    shown = client.run("log", run, "chain.onnx", *server, status=0).stdout
    assert shown.count(": unsupported" if percent else ": pass\n") == toolchains

    seconds, done, failed, slowest = np.loadtxt(farm.folder / "meter", unpack=True)
    assert (done[-1] > jobs) if percent else (done[-1] == jobs)
    return Figures(
        (queued - empty) / jobs,
        int(done[-1]) - jobs,
        done[-1] / seconds[np.argmax(done)],
        to_end,
        peak_memory(coordinator.pid),
        slowest[-1],
        int(failed[-1]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--workers", type=int, default=500)
    parser.add_argument("--findings", type=int, default=2, help="percent, in one more last run")
    arguments = parser.parse_args()

    print("| Queued jobs | Findings | Follow-up jobs | Redis per waiting job", end=" ")
    print("| Jobs a second | Ratio | Until the report is stored | Coordinator's peak", end=" ")
    print("| Slowest call | Failed calls |\n" + "|---" * 10 + "|")
    runs = [(jobs, 0) for jobs in arguments.jobs]
    if arguments.findings:
        runs.append((arguments.jobs[-1], arguments.findings))
    before = None
    for jobs, percent in runs:
        with tempfile.TemporaryDirectory() as folder:
            farm = Farm(Path(folder))
            try:
                figures = measure(farm, jobs, arguments.workers, percent=percent)
            finally:
                farm.stop()
        ratio = figures.jobs_per_second / (before or figures).jobs_per_second
        before = figures
        print(
            f"| {jobs:,} | {percent}% | {figures.follow_up_jobs:,} | {figures.redis_per_job:.0f} B "
            f"| {figures.jobs_per_second:,.0f} | {ratio:.2f} | {figures.seconds_to_end:.1f} s "
            f"| {figures.coordinator_peak / MB:.0f} MB | {figures.slowest_call:.1f} s "
            f"| {figures.failed_calls} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
