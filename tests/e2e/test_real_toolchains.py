"""OpenCV and ONNX Runtime, installed from their recipes, on models with known faults."""

import json
import re
import shlex
import subprocess
import sys
from collections import Counter

import numpy as np
import onnx

from support.cases import model_from
from support.program import AWKWARD_MODELS, FAULT_MODELS, ROOT, Opgrid

OPENCV = ("opencv@4.6.0", "opencv@4.10.0", "opencv@4.13.0")
RUNTIMES = ("onnxruntime@1.15.1", "onnxruntime@1.26.0")


def flags(*toolchains):
    return [word for toolchain in toolchains for word in ("-t", toolchain)]


def find_model(report, name):
    (model,) = (model for model in report["models"] if model["name"] == name)
    return model


def verdicts_of(report, name, toolchain):
    """(operator, verdict) for each case of one model."""
    return [
        (case["op"], case["results"][toolchain]["verdict"])
        for case in report["cases"]
        if any(use["model"] == name for use in case["uses"])
    ]


def failures(report, name, toolchain):
    return Counter(op for op, verdict in verdicts_of(report, name, toolchain) if verdict != "pass")


def whole_verdict(report, name, toolchain):
    return find_model(report, name)["results"][toolchain]["verdict"]


def test_known_faults_get_their_verdicts_and_no_neighbour_is_blamed(opgrid):
    folder = FAULT_MODELS
    report = opgrid.submit(folder, *flags(*OPENCV, *RUNTIMES), "--no-reduce", status=1).report

    for name, fault in json.loads((folder / "expected.json").read_text()).items():
        for toolchain, verdict in fault["verdicts"].items():
            assert whole_verdict(report, name, toolchain) == verdict, (name, toolchain)
            for op, got in verdicts_of(report, name, toolchain):
                # A fault of two nodes together shows in the whole model alone.
                assert got == (verdict if [op] == fault["culprit"] else "pass"), (name, toolchain)
        for toolchain in fault.get("never_pass", []):
            assert whole_verdict(report, name, toolchain) != "pass"
            assert failures(report, name, toolchain).keys() == set(fault["culprit"])


def test_the_main_job_and_its_repeat(opgrid, public_models):
    old, new = "opencv@4.6.0", "opencv@4.13.0"
    names = ("gtcrn.onnx", "ultraface.onnx", "fastestdet.onnx", "magika.onnx")
    arguments = (*(public_models / name for name in names), *flags(old, new))
    report = opgrid.submit(*arguments, status=1).report

    assert len(verdicts_of(report, "gtcrn.onnx", old)) == 155
    assert failures(report, "gtcrn.onnx", old)["ScatterND"] == 12
    assert failures(report, "gtcrn.onnx", old).total() == 20
    assert failures(report, "gtcrn.onnx", new).keys() == {"ConvTranspose", "GRU"}
    assert failures(report, "gtcrn.onnx", new).total() == 5
    for name in ("ultraface.onnx", "fastestdet.onnx"):
        for toolchain in (old, new):
            assert not failures(report, name, toolchain)
            assert whole_verdict(report, name, toolchain) == "pass"
    assert not failures(report, "magika.onnx", new)
    assert whole_verdict(report, "magika.onnx", new) == "crash"

    again = opgrid.submit(*arguments, status=1).report
    for before, after in zip(*(r["cases"] + r["models"] for r in (report, again)), strict=True):
        for toolchain, result in before["results"].items():
            assert after["results"][toolchain] == {**result, "cached": not result["flaky"]}


def test_the_runtime_raises_no_false_alarm_on_its_own_outputs(opgrid):
    runtime = "onnxruntime@1.26.0"
    report = opgrid.submit(AWKWARD_MODELS, "-t", runtime, status=3).report
    assert len(report["models"]) == len(list(AWKWARD_MODELS.glob("*.onnx")))
    assert len(report["cases"]) > 100

    not_passed = {}
    for entry in report["cases"] + report["models"]:
        result = entry["results"].get(runtime, {"verdict": None})
        assert result["verdict"] not in {"mismatch", "crash", "timeout", "error"}, entry
        if result["verdict"] == "pass":
            assert result["evidence"] == "executed", entry
        else:
            where = (entry["uses"][0]["model"], entry["op"]) if "op" in entry else entry["name"]
            not_passed[where] = result["verdict"]
    assert not_passed == {
        # The runtime has no kernel for a vendor's own operator, or for these at opset 6.
        ("custom-op-mid-graph.onnx", "WarpPlugin"): "unsupported",
        "custom-op-mid-graph.onnx": "unsupported",
        "custom-op-with-declared-shape.onnx": "unsupported",
        ("opset6-legacy-broadcast.onnx", "Add"): "unsupported",
        ("opset6-legacy-broadcast.onnx", "BatchNormalization"): "unsupported",
        "opset6-legacy-broadcast.onnx": "unsupported",
        # Its shape inference cannot read a Reshape's target from a data file.
        "external-data-all-tensors.onnx": "unsupported",
        # These files are invalid.
        "duplicate-node-names.onnx": "inconclusive",
        "merged-three-input-add.onnx": "inconclusive",
        "external-data-file-missing.onnx": None,
    }


def test_the_walk_ends_where_the_runtime_does_on_every_public_model(opgrid, public_models):
    report = opgrid.submit(public_models, "-t", "onnxruntime@1.26.0").report
    for entry in report["cases"] + report["models"]:
        result = entry["results"]["onnxruntime@1.26.0"]
        # Its optimiser does fail on silero's outer If nodes once their shapes are fixed.
        is_real_fault = entry.get("op") == "If" and "HasExternalDataInMemory" in result["message"]
        assert result["verdict"] == "pass" or is_real_fault, entry


SCALE = {"s": np.float32(0.02), "z": np.uint8(100)}
BINDING_TRAPS = {
    "rank3": ("(float[2, 3, 4] x) => (float[2, 4, 3] y) { y = Transpose<perm=[0, 2, 1]>(x) }", {}),
    "float16": ("(float16[2, 3] x) => (float16[2, 3] y) { y = Relu(x) }", {}),
    "bool": ("(bool[2, 3] x) => (float[2, 3] y) { y = Cast<to=1>(x) }", {}),
    "scalar": ("(float x) => (float y) { y = Exp(x) }", {}),
    "column": ("(float[4] x) => (float[4] y) { y = Softmax<axis=0>(x) }", {}),
    "unread_input": ("(float[2, 5] x, float[2, 2] u) => (float[2, 5] y) { y = Relu(x) }", {}),
    "uint8_in": ("(uint8[2, 3] x) => (float[2, 3] y) { y = DequantizeLinear(x, s, z) }", SCALE),
    "row": ("(float[3, 4] x, float[4] b) => (float[3, 4] y) { y = Add(x, b) }", {}),
}
UNJUDGED_SOMEWHERE = {
    "uint8_out": ("(float[2, 3] x) => (uint8[2, 3] y) { y = QuantizeLinear(x, s, z) }", SCALE),
    "square": ("(float[4, 4] x, float[4] b) => (float[4, 4] y) { y = Add(x, b) }", {}),
    "empty": ("(float[0, 3] x) => (float[0, 3] y) { y = Relu(x) }", {}),
}


def test_the_opencv_binding_is_never_taken_for_an_operator(opgrid):
    for name, (graph, weights) in {**BINDING_TRAPS, **UNJUDGED_SOMEWHERE}.items():
        onnx.save(model_from(graph, **weights), opgrid.folder / f"{name}.onnx")
    report = opgrid.submit(".", *flags(*OPENCV), status=0).report

    for name in BINDING_TRAPS:
        for toolchain in OPENCV:
            assert whole_verdict(report, f"{name}.onnx", toolchain) == "pass", (name, toolchain)
    assert whole_verdict(report, "uint8_out.onnx", "opencv@4.13.0") == "pass"


def test_toolchains_lists_what_is_installed(opgrid):
    opgrid.run("toolchains", "install", "onnxruntime@1.26.0", status=0)
    assert re.search(r"onnxruntime@1\.26\.0 +installed", opgrid.run("toolchains").stdout)
    opgrid.environment["OPGRID_CACHE"] = str(opgrid.folder)
    assert re.search(r"onnxruntime@1\.26\.0 +available", opgrid.run("toolchains").stdout)


def test_the_readme_shows_what_its_command_prints(tmp_path):
    readme = (ROOT / "README.md").read_text().partition("## Install and run")[2]
    command = re.search(r"^\./opgrid submit .*", readme, re.MULTILINE)[0]
    shown = re.search(r"```text\n(.*?)```", readme, re.DOTALL)[1]
    done = subprocess.run(
        shlex.split(command), cwd=ROOT, env=Opgrid(tmp_path).environment, capture_output=True
    )

    def settled(text):
        return re.sub(r"Run \w+", "Run", text).split()

    assert done.returncode == 1
    assert settled(done.stdout.decode()) == settled(shown)


def test_the_examples_are_what_their_script_writes(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples" / "generate.py", tmp_path], check=True)

    def contents(folder):
        # A JPEG's bytes depend on the version of its library.
        models = {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.onnx")}
        return models, {file.relative_to(folder) for file in folder.rglob("*.jpg")}

    assert contents(ROOT / "examples") == contents(tmp_path)
