"""Measures how often a planted loss of precision is named and cured. See docs/benchmarks.md."""

import argparse
import copy
import itertools
import json
import re
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from fixing import PEERS, error_of, run_fix, run_outside, start_farm
from onnx import numpy_helper
from planting import KINDS, MARK, Planter, plant

from support.cases import run_on_runtime
from support.program import TEST_MODELS, Opgrid
from support.tasks import IMAGE_TASKS

TOOLCHAINS = {"float16": "rknn@2.3.2:rk3588", "int8": "rknn@2.3.2:rk3588+int8"}
# Those that are right at each precision without a fault.
MODELS = {"float16": ("fastestdet", "ultraface", "yunet"), "int8": ("deeplab", "squeezenet")}
ACTIVATIONS = ("Relu", "Clip")
PHOTOS = sorted((TEST_MODELS / "npu/photos").iterdir())[:8]
# opgrid's default bounds. A fault is past them, and a cure within them.
BOUNDS = {"float16": 0.05, "int8": 0.3}
MOST_DRAWS = 6


def make_float32(model):
    """And lets the model have constants that are no inputs."""
    model.ir_version = max(model.ir_version, 4)
    constants = {each.name for each in model.graph.initializer}
    fed = [each for each in model.graph.input if each.name not in constants]
    del model.graph.input[:]
    model.graph.input.extend(fed)
    for each in model.graph.initializer:
        if each.data_type == onnx.TensorProto.FLOAT16:
            each.CopyFrom(
                numpy_helper.from_array(np.float32(numpy_helper.to_array(each)), each.name)
            )
    for each in model.graph.output:
        each.type.tensor_type.elem_type = onnx.TensorProto.FLOAT


def load(name):
    """The model with fixed shapes, its input's name, and a sample of each photo."""
    task = IMAGE_TASKS[name]
    model = onnx.load(TEST_MODELS / task.model)
    samples = [task.inputs(photo) for photo in PHOTOS]
    ((fed, first),) = samples[0].items()
    (declared,) = (each for each in model.graph.input if each.name == fed)
    declared.CopyFrom(onnx.helper.make_tensor_value_info(fed, 1, first.shape))
    del model.graph.value_info[:]
    make_float32(model)
    return model, fed, np.concatenate([sample[fed] for sample in samples], dtype=np.float32)


def matters(model, tensor, inputs, bound):
    """Whether the outputs are wrong without it. A fault in any other tensor would not show."""
    without = copy.deepcopy(model)
    planter = Planter(without, tensor, (1, 1), 1)
    planter.finish(planter.add("Mul", tensor, 0))
    return error_of(run_on_runtime(without, inputs), run_on_runtime(model, inputs)) > 1.5 * bound


def draw_fault(folder, name, kind, random):
    """Writes the model and its samples. Returns the input's name, and the judged outputs."""
    model, fed, samples = load(name)
    tensors = random.permutation(
        [n.output[0] for n in model.graph.node if n.op_type in ACTIVATIONS]
    )
    bound = BOUNDS[KINDS[kind][1]]
    tensor = next(each for each in tensors if matters(model, each, {fed: samples[:1]}, bound))
    model.graph.output.add(name=tensor)
    values = np.concatenate([run_on_runtime(model, {fed: x[None]})[-1] for x in samples])
    model.graph.output.pop()
    plant(model, kind, tensor, values, random)
    onnx.save(model, folder / "model.onnx")
    np.save(folder / "all.npy", samples)
    return fed, [run_on_runtime(model, {fed: x[None]}) for x in samples[::2]]


def run_peer(folder, precision, *arguments):
    command = ("python", PEERS / "rknn_analysis.py", ".", precision, *arguments)
    with Opgrid(folder).start(
        "toolchains", "exec", TOOLCHAINS[precision], "--", *command, errors="replace"
    ) as process:
        (folder / "peer.txt").write_text("".join(process.communicate()))


def is_within(file, wanted, precision):
    """None if the tool gave no outputs."""
    if not file.exists():
        return None
    got = zip(*np.load(file).values(), strict=True)
    return all(error_of(*each) <= BOUNDS[precision] for each in zip(got, wanted, strict=True))


def list_suspects(result):
    """The culprit, and then the others of the trace."""
    trace = result.get("trace", {"suspects": []})
    names = [
        *result.get("culprit", {}).get("nodes", [])[:1],
        *(trace["nodes"][at]["name"] for at in trace["suspects"]),
    ]
    return list(dict.fromkeys(names))


def count_jobs(folder, outcome, farm):
    """All of the run's, those of the first test and its follow-ups included."""
    if "run" not in outcome:
        return 0
    report = Opgrid(folder).run("report", outcome["run"], "--server", farm.address)
    return int(re.search(r" in (\d+) jobs?", report.stdout)[1])


def try_fault(folder, name, kind, seed, farm):
    """What each side achieved, or None if no draw breaks the model."""
    precision, random = KINDS[kind][1], np.random.default_rng(seed)
    toolchain = TOOLCHAINS[precision]
    for _ in range(MOST_DRAWS):
        fed, wanted = draw_fault(folder, name, kind, random)
        (folder / "plain.npz").unlink(missing_ok=True)
        run_peer(folder, precision)
        if is_within(folder / "plain.npz", wanted, precision) is False:
            break
    else:
        return None
    run_peer(folder, precision, "peers")
    layers = (
        json.loads((folder / "layers.json").read_text())
        if (folder / "layers.json").exists()
        else []
    )

    outcome = run_fix(
        folder, "model.onnx", {}, toolchain, farm, "--samples", "all.npy", bundle=True
    )
    is_cured = outcome["state"] == "fixed"
    if is_cured:
        plan = json.loads((folder / "bundle/bundle.json").read_text())
        # The last photo was only calibrated on, so nobody has looked at its outputs.
        last = {fed: np.load(folder / "all.npy")[-1:]}
        np.savez(folder / "in.npz", **last)
        got = run_outside(folder, toolchain, "bundle/run.py", "in.npz", "out.npz")
        is_cured = (
            got is not None
            and error_of(got, run_on_runtime(folder / "model.onnx", last)) <= BOUNDS[precision]
        )
    return {
        "faults": 1,
        "opgrid names": any(MARK in each for each in list_suspects(outcome["before"] or {})[:3]),
        "opgrid cures": bool(is_cured),
        "with most in 8 bits": is_cured and plan.get("int8_share", 0) > 0.5,
        "opgrid's jobs": count_jobs(folder, outcome, farm),
        "accuracy_analysis names": any(MARK in each for each in layers[:3]),
        "auto_hybrid cures": bool(is_within(folder / "hybrid.npz", wanted, precision)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=30)
    parser.add_argument("--kind", choices=KINDS, help="leave out the faults of other kinds")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder that keeps each fault's files")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)

    kinds = zip(range(options.faults), itertools.cycle(KINDS), strict=False)
    faults = {number: kind for number, kind in kinds if options.kind in (None, kind)}

    def try_numbered(number):
        kind = faults[number]
        models = MODELS[KINDS[kind][1]]
        name = models[number // len(KINDS) % len(models)]
        (root / str(number)).mkdir()
        counts = try_fault(root / str(number), name, kind, [options.seed, number], farm)
        print(number, name, kind, counts, flush=True)
        return kind, counts or {}

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(options.keep or scratch).resolve()
        root.mkdir(exist_ok=True)
        totals = defaultdict(Counter)
        with start_farm(root, *TOOLCHAINS.values()) as farm, ThreadPoolExecutor(2) as pool:
            for kind, counts in pool.map(try_numbered, faults):
                for row in (kind, "all"):
                    totals[row].update({key: int(count) for key, count in counts.items()})
    for row, counts in totals.items():
        print(f"{row}:", ", ".join(f"{key} {count}" for key, count in counts.items()))


if __name__ == "__main__":
    main()
