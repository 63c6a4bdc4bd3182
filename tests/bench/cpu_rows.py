"""The public models on OpenCV and ONNX Runtime."""

import contextlib
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import corpus
import numpy as np
from measuring import CORES, extrapolate, on_all_cores, print_row, python_of, quietly, spread, timed
from polygraphy.json import save_json

from support.tools import processes_of, write_chain

OPENCV, RUNTIME = "opencv@4.13.0", "onnxruntime@1.26.0"
PEERS = Path(__file__).with_name("peers")


def submit_corpus(settings, toolchain):
    """The seconds of the whole command, and its report."""
    opgrid = settings.opgrid()
    suite = corpus.write_suite(opgrid.folder, corpus.list_models(settings.models))
    seconds, done = timed(opgrid.submit, "--suite", suite, "-t", toolchain, "--no-reduce")
    assert done.returncode in (0, 1), done.stderr
    return seconds, done.report


def run_on_opencv(python, some):
    """In one process, and in a new one after each crash."""
    while some:
        pairs = [part for each in some for part in (each.model, each.folder)]
        printed = quietly(python, PEERS / "opencv_loop.py", *pairs, stdout=subprocess.PIPE).stdout
        some = some[printed.count(b"verdict ") + 1 :]


def extract(settings, cases):
    """Returns the seconds that it takes. extract_model cannot reach into a subgraph."""
    indices = defaultdict(list)
    for case in (case for case in cases if case.path.isdigit()):
        indices[case.source].append(case.path)

    def extract_from(source):
        command = (sys.executable, PEERS / "extract.py", source, settings.folder())
        quietly(*command, *indices[source]).check_returncode()

    return timed(on_all_cores, extract_from, list(indices))[0]


def usual_script(settings):
    cases = corpus.make_cases(settings.folder(), corpus.list_models(settings.models))
    python, pairs = python_of(OPENCV), []
    for run in range(settings.runs):
        running = extrapolate(
            lambda case: run_on_opencv(python, [case]), cases, settings.peer_seconds, run
        )
        pairs.append((submit_corpus(settings, OPENCV)[0], extract(settings, cases) + running))
    print_row(f"{len(cases)} cases on OpenCV", "the usual script", pairs)


def polygraphy(settings):
    cases = corpus.make_cases(settings.folder(), corpus.list_models(settings.models))
    for case in cases:
        save_json([dict(np.load(case.folder / "inputs.npz"))], str(case.folder / "inputs.json"))
    program, pairs = Path(sys.executable).with_name("polygraphy"), []
    python_of(RUNTIME)

    def run_case(case):
        quietly(
            program, "run", case.model, "--onnxrt", "--load-inputs", case.folder / "inputs.json"
        )

    for run in range(settings.runs):
        theirs = extrapolate(run_case, cases, settings.peer_seconds, run)
        pairs.append((submit_corpus(settings, RUNTIME)[0], theirs))
    print_row("The same on ONNX Runtime", "`polygraphy run` per case", pairs)


def floor(settings):
    models, folder, python = (
        corpus.list_models(settings.models),
        settings.folder(),
        python_of(OPENCV),
    )
    ready = [corpus.make_whole(folder, model) for model in models]
    ready += corpus.make_cases(folder, models)
    shares, pairs = [ready[core::CORES] for core in range(CORES)], []
    for _ in range(settings.runs):
        ours, report = submit_corpus(settings, OPENCV)
        verdicts = [
            each["results"][OPENCV]["verdict"] for each in report["cases"] + report["models"]
        ]
        confirmations = sum(verdict in ("mismatch", "crash", "timeout") for verdict in verdicts)
        starts = [(python, PEERS / "opencv_loop.py")] * confirmations
        parts = (
            corpus.shard(settings.folder(), models),
            timed(on_all_cores, lambda share: run_on_opencv(python, share), shares)[0],
            timed(on_all_cores, lambda command: quietly(*command), starts)[0],
        )
        pairs.append((ours, sum(parts)))
    peer = "the floor: {:.1f} s sharding, {:.1f} s loops, {:.1f} s start-ups".format(*parts)
    print_row("The same on OpenCV", peer, pairs, ours_over_theirs=True)


def nightly(settings):
    versions = [f"opencv@{version}" for version in ("4.6.0", "4.10.0", "4.13.0")]
    list(map(python_of, versions))
    pairs = []
    for _ in range(settings.runs):
        opgrid = settings.opgrid()
        suite = corpus.write_suite(opgrid.folder, corpus.list_models(settings.models))
        night = ("submit", "--suite", suite, "--baseline", "last", *(f"-t{v}" for v in versions))
        first = timed(opgrid.run, *night, status=1)[0]
        pairs.append((timed(opgrid.run, *night, status=0)[0], first))
    print_row("An unchanged nightly", "its first run", pairs, ours_over_theirs=True)


def small_model(settings):
    python_of(OPENCV)
    times = []
    for _ in range(3 * settings.runs):
        opgrid = settings.opgrid()
        model = write_chain(opgrid.folder, ops=("Relu", "Tanh", "Sigmoid"))
        times.append(timed(opgrid.run, "submit", model, "-t", OPENCV, status=0)[0])
    print(f"| Three nodes, no farm running | | {spread(times, ' s')} | | |", flush=True)


def tenfold(settings):
    python_of(OPENCV)
    models = list(corpus.copy_apart(settings.folder(), corpus.list_models(settings.models), 10))

    def measure(some):
        opgrid = settings.opgrid()
        suite = corpus.write_suite(opgrid.folder, some)
        arguments = ("submit", "--suite", suite, "-t", OPENCV, "--no-reduce")
        with opgrid.start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as done:
            seconds, peak = timed(watch_memory, done, opgrid.home)
        assert done.returncode == 1
        return seconds, peak

    runs = [(measure(models), measure(models[: len(models) // 10])) for _ in range(settings.runs)]
    for index, (what, unit) in enumerate((("time", " s"), ("memory", " MB"))):
        pairs = [(large[index], small[index]) for large, small in runs]
        print_row(f"Ten times the corpus: {what}", "the corpus", pairs, unit, ours_over_theirs=True)


def watch_memory(process, home):
    """The peak, in MB, of the resident memory of all the processes of a local farm together."""
    peak = 0
    while True:
        pages = 0
        for pid in processes_of(home):
            with contextlib.suppress(OSError):
                pages += int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        peak = max(peak, pages * os.sysconf("SC_PAGESIZE") / 10**6)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
            return peak


def samples(settings):
    photos = sorted((settings.models / "npu/photos").iterdir())

    def measure(count):
        opgrid = settings.opgrid()
        (opgrid.folder / "photos").mkdir()
        for at in range(count):
            # Bytes after a JPEG's end make each file differ, and change no pixel.
            photo = photos[at * len(photos) // count].read_bytes() + str(at).encode()
            (opgrid.folder / f"photos/{at:04}.jpg").write_bytes(photo)
        model = settings.models / "npu/yolov5n.onnx"
        arguments = ("submit", model, "-t", RUNTIME, "--only", "models", "--samples", "photos")
        with opgrid.start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as done:
            peak = watch_memory(done, opgrid.home)
        assert done.returncode == 0
        return peak

    pairs = [(measure(2000), measure(20)) for _ in range(settings.runs)]
    print_row("2,000 samples: memory", "20 samples", pairs, " MB", ours_over_theirs=True)
