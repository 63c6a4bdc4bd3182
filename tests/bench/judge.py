"""Measures how well whole models are judged. docs/benchmarks.md has the method and the figures."""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnxruntime
import yaml

from support.damage import FAULTS, NOISE, spoil
from support.program import ROOT, TEST_MODELS, Opgrid
from support.tasks import IMAGE_TASKS, Task, input_flags, same_embedding

PEERS = Path(__file__).parent / "peers"
FINDINGS = ("mismatch", "unsupported", "crash", "timeout")
REAL = {
    "rknn@2.3.2:rk3588": "rknn-2.3.2.yaml",
    "rknn@2.3.2:rk3588+int8": "rknn-2.3.2.yaml",
    "horizon@1.24.3:bayes-e": "horizon-1.24.3.yaml",
}


def samples(options):
    """Yields each task with inputs in which the reference finds something, and its outputs."""
    tasks = dict(IMAGE_TASKS)
    if options.minilm:
        names = ("input_ids", "attention_mask", "token_type_ids")
        sentence = {name: np.load(TEST_MODELS / f"npu/minilm.{name}.npy") for name in names}
        tasks["minilm"] = Task(
            options.minilm.resolve(), lambda _: sentence, same_embedding(sentence["attention_mask"])
        )
    onnxruntime.set_default_logger_severity(3)
    for name, task in tasks.items():
        if options.only and name not in options.only:
            continue
        session = onnxruntime.InferenceSession(TEST_MODELS / task.model)
        names = [output.name for output in session.get_outputs()]
        wanted = 1 if name == "minilm" else options.photos
        for photo in sorted((TEST_MODELS / "npu/photos").glob("*.jpg"))[options.skip :]:
            inputs = task.inputs(photo)
            outputs = dict(zip(names, session.run(names, inputs), strict=True))
            if wanted > 0 and task.agreement(outputs, outputs) is not None:
                wanted -= 1
                yield f"{name} {photo.stem.lstrip('0')}", task, inputs, outputs


def judge(folder, task, inputs, *toolchains):
    """The whole model's results by toolchain. One that was refused for its version is converted."""
    flags = [word for toolchain in toolchains for word in ("-t", toolchain)]
    done = Opgrid(folder).submit(
        TEST_MODELS / task.model,
        *input_flags(folder, inputs),
        *flags,
        "--only",
        "models",
        "--no-reduce",
        "--no-cache",
        timeout=3600,
    )
    assert done.report, done.stderr
    results = done.report["models"][0]["results"]
    return {toolchain: result.get("converted", result) for toolchain, result in results.items()}


def write_replayer(folder, precision, outputs_by_target):
    (folder / precision).mkdir()
    for target, outputs in outputs_by_target.items():
        np.savez(folder / precision / f"{target}.npz", **outputs)
    adapter = [sys.executable, str(PEERS / "replayer.py"), str(folder / precision)]
    recipe = folder / f"{precision}.yaml"
    recipe.write_text(
        json.dumps(
            {
                "name": precision,
                "version": "1",
                "adapter": adapter,
                "precision": precision,
                "targets": "any",
            }
        )
    )
    return [f"{recipe}:{target}" for target in outputs_by_target]


def planted(options, scratch):
    counts = Counter()
    for name, task, inputs, outputs in samples(options):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        toolchains = []
        for precision in NOISE:
            spoilt = {
                fault or "none": spoil(outputs, precision, fault) for fault in (None, *FAULTS)
            }
            toolchains += write_replayer(folder, precision, spoilt)
        for toolchain, result in judge(folder, task, inputs, *toolchains).items():
            precision, fault = toolchain.split("@1:")
            is_finding = result["verdict"] in FINDINGS
            counts[precision, fault != "none", is_finding] += 1
            if is_finding == (fault == "none") or options.verbose:
                print(
                    f"{name}, {precision}, {fault}: {result['verdict']} {result['message']}",
                    flush=True,
                )
    for precision in NOISE:
        found, missed = counts[precision, True, True], counts[precision, True, False]
        alarms, quiet = counts[precision, False, True], counts[precision, False, False]
        print(
            f"{precision}: {found} of {found + missed} faults are findings, "
            f"and {alarms} of {alarms + quiet} outputs with noise alone"
        )


def write_recorder(folder, toolchain):
    recipe = yaml.safe_load((ROOT / "deploy/toolchains" / REAL[toolchain]).read_text())
    recipe["adapter"].insert(1, str(PEERS / "recorder.py"))
    recipe["environment"]["RECORDS"] = str(folder)
    (folder / "recipe.yaml").write_text(json.dumps(recipe))
    return f"{folder}/recipe.yaml:{toolchain.partition(':')[2]}"


def real(options, scratch):
    counts = Counter()
    for name, task, inputs, want in samples(options):
        for toolchain in REAL:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            (result,) = judge(folder, task, inputs, write_recorder(folder, toolchain)).values()
            records = (dict(np.load(file)) for file in sorted(folder.glob("*.npz")))
            got = next((each for each in records if set(each) == set(want)), None)
            if got is None:
                print(
                    f"{name}, {toolchain}: no outputs;",
                    result["verdict"],
                    result["message"][:200],
                    flush=True,
                )
                continue
            got = {key: tensor.reshape(want[key].shape) for key, tensor in got.items()}
            agreement = task.agreement(want, got)
            band = (
                "under 70%"
                if not agreement >= 0.7
                else "over 95%"
                if agreement > 0.95
                else "between"
            )
            counts[band, result["verdict"]] += 1
            error = float(result.get("measures", {}).get("error", "nan"))
            print(
                f"{name}, {toolchain}: agrees on {agreement:.0%};",
                f"{result['verdict']}, error {error:.1%}",
                result["message"] if result["verdict"] != "fallback" else "",
                flush=True,
            )
    for (band, verdict), count in sorted(counts.items()):
        print(f"agreement {band}: {count} {verdict}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["planted", "real"])
    parser.add_argument("--photos", type=int, default=1, help="for each model")
    parser.add_argument("--skip", type=int, default=0, help="how many photos to pass over")
    parser.add_argument("--minilm", type=Path, help="model.onnx of Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--only", nargs="+", help="names of tasks")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the runs and their outputs")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        {"planted": planted, "real": real}[options.part](options, options.keep or scratch)


if __name__ == "__main__":
    main()
