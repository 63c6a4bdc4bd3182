"""Measures sharding. docs/benchmarks.md has the command and the results.

Each time is the least of several runs. Processor time and peak memory include child processes.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper
from python_sharder import capture

from support.program import PROGRAM

YARDSTICK = Path(__file__).with_name("python_sharder.py")
MIB = 2**20

# A child's peak memory starts at its parent's, so a small process starts the command.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    wall: float
    processor: float
    peak: float


def measure(output, command, runs):
    costs = []
    for _ in range(runs):
        shutil.rmtree(output, ignore_errors=True)
        printed = subprocess.check_output(
            [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        )
        costs.append(map(float, printed.split()))
    return Cost(*map(min, zip(*costs, strict=True)))


def shard(scratch, model, runs, *options):
    output = scratch / "ours"
    return measure(output, [PROGRAM, "shard", model, "-o", output, *options], runs)


def inputs_for(model, length):
    """Open dimensions are a batch of 1, then `length`."""
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = {}
    for info in (info for info in model.graph.input if info.name not in weights):
        tensor = info.type.tensor_type
        shape = [
            size.dim_value or (length if at else 1) for at, size in enumerate(tensor.shape.dim)
        ]
        values = np.random.default_rng(0).uniform(0.1, 1.9, shape)
        inputs[info.name] = values.astype(helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return inputs


def largest_live_set(model, inputs):
    values = capture(model, inputs)
    last_use = {name: at for at, node in enumerate(model.graph.node) for name in node.input}
    live, largest = set(inputs), 0
    for at, node in enumerate(model.graph.node):
        live.update(name for name in node.output if name)
        largest = max(largest, sum(getattr(values[name], "nbytes", 0) for name in live))
        live = {name for name in live if last_use.get(name, at + 1) > at}
    return largest


def chain(scratch, count):
    """Four operators in turn, each Add with a weight of its own."""
    nodes, weights = [], []
    for at in range(count):
        op = ["Add", "Tanh", "Transpose", "Softmax"][at % 4]
        nodes.append(
            helper.make_node(op, [f"v{at}", f"w{at}"][: 1 + (op == "Add")], [f"v{at + 1}"])
        )
        if op == "Add":
            weights.append(numpy_helper.from_array(np.float32(at % 7), f"w{at}"))
    ends = [[helper.make_tensor_value_info(f"v{at}", 1, [8, 8])] for at in (0, count)]
    graph = helper.make_graph(nodes, "chain", *ends, weights)
    path = scratch / f"chain{count}.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def compare(scratch, path, runs, length, overhead):
    model = onnx.load(path)
    inputs = inputs_for(model, length)
    np.savez(scratch / "inputs.npz", **inputs)
    shapes = [f"--shape={name}={list(value.shape)}" for name, value in inputs.items()]
    ours = shard(scratch, path, runs, *shapes)
    manifest, output = scratch / "ours" / "manifest.json", scratch / "theirs"
    command = [sys.executable, YARDSTICK, path, manifest, scratch / "inputs.npz", output]
    theirs = measure(output, command, runs)
    assert len(list(output.iterdir())) == len(json.loads(manifest.read_text())["cases"])
    bound = 2 * path.stat().st_size + largest_live_set(model, inputs) + overhead
    times = [f"{a:.2f} / {b:.2f} = {a / b:.2f}" for a, b in zip(ours[:2], theirs[:2], strict=True)]
    sizes = [f"{size / MIB:.0f}" for size in (ours.peak, bound, theirs.peak)]
    print("|", " | ".join([path.stem, *times, *sizes]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="models without subgraphs")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--length", type=int, default=128, help="size of open dimensions")
    parser.add_argument("--chains", type=int, nargs="*", default=[10_000, 30_000, 100_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        overhead = shard(scratch, chain(scratch, 4), options.runs)
        print(f"Fixed overhead: {overhead.wall:.2f} s, {overhead.peak / MIB:.0f} MiB\n")
        print("| Model | Wall, s | Processor, s | Peak, MiB | Bound, MiB | Script's peak, MiB |")
        for path in options.models:
            compare(scratch, path, options.runs, options.length, overhead.peak)
        print("\n| Nodes | Wall, s | Processor, s | Processor per node, µs |")
        for count in options.chains:
            cost = shard(scratch, chain(scratch, count), options.runs)
            each = (cost.processor - overhead.processor) / count * 1e6
            print(f"| {count} | {cost.wall:.2f} | {cost.processor:.2f} | {each:.0f} |", flush=True)


if __name__ == "__main__":
    main()
