"""Packing, on the vendors' compilers."""

import json
import os
from collections import Counter

import corpus
import numpy as np
import onnx
from measuring import extrapolate, print_row, python_of, quietly, timed

from support.program import ROOT

ADAPTERS = ROOT / "worker" / "adapters"
TOOLCHAINS = ("rknn@2.3.2:rk3588", "horizon@1.24.3:bayes-e")


def run_in_own_process(toolchain, python, ready):
    """On opgrid's adapter, which does no more than a script of the user's own would."""
    name, version, target = toolchain.replace("@", ":").split(":")
    inputs = []
    for index, (key, value) in enumerate(np.load(ready.folder / "inputs.npz").items()):
        value.tofile(ready.folder / (file := f"{index}.bin"))
        inputs.append({"name": key, "dtype": value.dtype.name, "shape": value.shape, "file": file})
    outputs = [{"name": info.name} for info in onnx.load(ready.model).graph.output]
    hello = {"version": version, "target": target, "variant": "", "options": {}}
    run = {"folder": str(ready.folder), "model": str(ready.model)}
    requests = ({"id": "0", **hello}, {"id": "1", **run, "inputs": inputs, "outputs": outputs})
    environment = {"OMP_NUM_THREADS": "1", "PATH": f"{python.parent}:{os.environ['PATH']}"}
    quietly(
        python,
        ADAPTERS / f"{name}_adapter.py",
        input="".join(f"{json.dumps(request)}\n" for request in requests).encode(),
        env={**os.environ, **environment},
        cwd=ready.folder,
    ).check_returncode()


def submit(settings, models, toolchain, *options):
    """The seconds, and each case's operator and result by its id."""
    opgrid = settings.opgrid()
    suite = corpus.write_suite(opgrid.folder, models)
    arguments = ("--suite", suite, "-t", toolchain, "--no-reduce", *options)
    seconds, done = timed(opgrid.submit, *arguments, timeout=None)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    cases = done.report["cases"]
    return seconds, {case["id"]: (case["op"], case["results"][toolchain]) for case in cases}


def describe_differences(packed, alone):
    changes = Counter(
        f"{op} {result['verdict']} alone, {packed[case][1]['verdict']} packed"
        for case, (op, result) in alone.items()
        if result["verdict"] != packed[case][1]["verdict"]
    )
    return "; ".join(f"{count} {change}" for change, count in changes.items()) or "same verdicts"


def packing(settings):
    models = corpus.list_models(settings.models, "fastestdet", "dtln1")
    for toolchain in TOOLCHAINS:
        python, pairs = python_of(toolchain), []

        def run_one(ready, toolchain=toolchain, python=python):
            run_in_own_process(toolchain, python, ready)

        for run in range(settings.runs):
            folder = settings.folder()
            wholes = [corpus.make_whole(folder, model) for model in models]
            theirs = extrapolate(
                run_one, corpus.make_cases(folder, models), settings.peer_seconds, run
            )
            theirs += extrapolate(run_one, wholes, float("inf"), run)
            ours, packed = submit(settings, models, toolchain)
            pairs.append((ours, theirs))
        print_row(f"{len(packed)} cases on `{toolchain}`", "a process per case", pairs)
        seconds, alone = submit(settings, models, toolchain, "--no-pack")
        peer = f"`--no-pack`: {describe_differences(packed, alone)}"
        print_row("The same", peer, [(ours, seconds) for ours, _ in pairs])
