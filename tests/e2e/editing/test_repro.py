"""The folder is judged by running its script, elsewhere and with nothing of opgrid's."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from support.cases import Folder, floats, model_from
from support.editing import as_file, ops
from support.program import FAULT_MODELS, ROOT, installed_python
from support.tools import ONLY_TANH, write_adapter, write_chain, write_command

SECRET = """(float[secret_batch, 4] secret_in) => (float[secret_batch, 2, 2] secret_out) {
    [secret_product] secret_a = MatMul(secret_in, secret_w)
    secret_k = Constant<value_floats = [0.31, 0.41, 0.59, 0.26]>()
    secret_b = secret.Shift(secret_a, secret_k)
    secret_c = If(secret_flag) <
        then_branch = secret_then () => (float[secret_batch, 4] t) { t = Pow(secret_b, secret_p) },
        else_branch = secret_else () => (float[secret_batch, 4] t) { t = Neg(secret_b) }>
    [secret_reshape] secret_out = Reshape(secret_c, secret_shape)
}"""
SHIFT = '<domain: "secret", opset_import: ["" : 13]> Shift (a, k) => (b) { b = Add(a, k) }'


def case_of(report, op):
    return next(case["id"] for case in report["cases"] if case["op"] == op)


def repro(opgrid, subject, *options, status=0, run="last"):
    shutil.rmtree(opgrid.folder / "bug", ignore_errors=True)
    done = opgrid.run("repro", run, subject, "-o", "bug", *options, status=status)
    done.folder = opgrid.folder / "bug"
    assert done.folder.exists() == (status == 0)
    return done


def run_script(folder, status, python=sys.executable):
    sent = folder.with_name("sent to the vendor")
    shutil.rmtree(sent, ignore_errors=True)
    shutil.copytree(folder, sent)
    done = subprocess.run(
        [python, sent / "repro.py"],
        cwd="/",
        env={"PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def cure(script, old, new):
    assert old in script.read_text()
    script.write_text(script.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [("exit 3", "unsupported"), ("kill -SEGV $$", "crash"), ("echo on the CPU", "fallback")],
)
def test_a_command_toolchain(opgrid, fault, verdict):
    script = f"if {ONLY_TANH}; then echo about Tanh; {fault}; fi"
    rules = [{"match": "on the CPU", "verdict": "fallback"}]
    recipe = write_command(opgrid.folder, script, rules=rules)
    report = opgrid.submit(write_chain(opgrid.folder), "-t", recipe, "--no-reduce").report

    folder = repro(opgrid, case_of(report, "Tanh")[:6]).folder
    assert ops(Folder(folder).model.graph) == ["Tanh"]
    assert "about Tanh" in (folder / "log.txt").read_text()
    assert f"{verdict} at the compile stage" in (folder / "README.md").read_text()
    assert f"\n{verdict}: " in run_script(folder, 1)
    cure(folder / "driver" / "tool.sh", fault, "true")
    assert "The fault is gone" in run_script(folder, 0)


def test_a_mismatch_is_judged_with_the_workers_tolerance(opgrid):
    recipe = write_adapter(opgrid.folder, "y = y * 1.01 if op == 'Tanh' else y")
    report = opgrid.submit(write_chain(opgrid.folder), "-t", recipe, "--no-reduce").report
    case = case_of(report, "Tanh")
    folder = repro(opgrid, case).folder

    expected, actual = (
        numpy_helper.to_array(onnx.load_tensor(folder / "test_data_set_0" / f"{kind}_0.pb"))
        for kind in ("output", "actual")
    )
    np.testing.assert_allclose(actual, expected * 1.01, rtol=1e-5)
    message = json.loads((folder / "repro.json").read_text())["message"]
    assert message.partition("; cosine")[0] in run_script(folder, 1)
    cure(folder / "driver" / "tool.py", "1.01", "1.0005")
    run_script(folder, 0)
    cure(folder / "driver" / "tool.py", "import onnx\n", "import the_vendors_tool\n")
    assert "did not load" in run_script(folder, 2)

    assert "no fault to reproduce: pass" in repro(opgrid, case_of(report, "Neg"), status=2).stderr
    assert "no toolchain" in repro(opgrid, case, "-t", "opencv@4.13.0", status=2).stderr
    assert "exists" in opgrid.run("repro", "last", case, "-o", "home", status=2).stderr


def test_a_converted_case_is_sent_in_the_form_that_failed(opgrid):
    twist = """
        if model.opset_import[0].version > 11:
            raise UnsupportedError("too new", refused_for="version")
        if op == "Tanh":
            os.abort()
    """
    recipe = write_adapter(opgrid.folder, twist, opsets={"highest": 11})
    report = opgrid.submit(write_chain(opgrid.folder), "-t", recipe, "--no-reduce").report
    for options in ((), ("--scrub",)):
        folder = repro(opgrid, case_of(report, "Tanh"), *options, run=report["run"]).folder
        assert Folder(folder).model.opset_import[0].version == 11
        assert "crash: it was killed by SIGABRT" in run_script(folder, 1)


def test_a_models_culprit_fails_on_the_real_runtime(opgrid):
    model = FAULT_MODELS / "ort-pad-maxpool-fusion-wrong.onnx"
    toolchain = "onnxruntime@1.26.0"
    run = opgrid.submit(model, "-t", toolchain, status=1).report["run"]
    for options in ((), ("--scrub",)):
        folder = repro(opgrid, model.name, *options, run=run).folder
        assert ops(Folder(folder).model.graph) == ["Pad", "MaxPool"]
        assert "The fault is there" in run_script(folder, 1, installed_python(toolchain))
    whole = repro(opgrid, model.name, "--whole", run=run).folder
    assert (whole / "model.onnx").read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    "toolchain",
    [
        "opencv@4.13.0",
        *(
            pytest.param(name, marks=pytest.mark.all_vendors)
            for name in (
                *("rknn@2.3.2:rk3588", "horizon@1.24.3:bayes-e", "openvino@2026.4.1", "mnn@3.6.1"),
                *("ncnn@1.0.20261020", "nncase@2.11.0:k230", "tpu-mlir@1.31:bm1684x"),
                *("vela@5.2.0:ethos-u55-128", "iree@3.13.0", "tvm@0.27.0"),
            )
        ),
    ],
)
def test_the_script_runs_in_a_vendors_environment(opgrid, toolchain):
    graph = "(float[1, 3, 4, 4] x) => (float[1, 3] y) { y = Det(x) }"
    if toolchain.startswith("mnn"):
        # MNN has Det.
        graph = "(float[1, 3, 4, 4] x) => (float[1, 3, 4, 4] y) { y = Hardmax(x) }"
    model = model_from(graph, 11)
    model.ir_version = 7
    opgrid.submit(as_file(opgrid, model), "-t", toolchain, "--no-reduce", "--jobs", 1, status=1)
    folder = repro(opgrid, "in.onnx").folder
    assert "The fault is there" in run_script(folder, 1, installed_python(toolchain))


def test_scrubbing_leaves_nothing_of_the_original(opgrid):
    weights, data = floats(4, 4, seed=1), floats(3, 4, seed=2)
    constants = {"secret_p": np.float32(3), "secret_flag": True, "secret_shape": [-1, 2, 2]}
    model = model_from(
        SECRET, imports=', "secret" : 1', functions=SHIFT, secret_w=weights, **constants
    )
    model.producer_name = model.domain = model.doc_string = model.graph.name = "secret"
    model.graph.input[0].type.denotation = "secret"
    for part in (model, model.graph, model.graph.node[0], model.graph.initializer[0]):
        part.doc_string = "secret"
        part.metadata_props.add(key="secret", value="secret")
    path = opgrid.folder / "secret.onnx"
    onnx.save(model, path, save_as_external_data=True, location="secret.data", size_threshold=64)
    np.save(opgrid.folder / "data.npy", data)
    twist = """
        print(onnx.printer.to_text(model), case.inputs, HERE)
        y = y + 1 if "MatMul" in op and "Reshape" in op else y
    """
    recipe = write_adapter(opgrid.folder, twist, environment={"VENDOR_KEY": "secret"})
    opgrid.submit(path, "-t", recipe, "--input", "secret_in=data.npy", "--no-reduce", status=1)

    done = repro(opgrid, "secret.onnx", "--scrub")
    assert "the fault remains" in done.stdout
    onnx.checker.check_model(done.folder / "model.onnx", full_check=True)
    assert Folder(done.folder).reproduces()
    run_script(done.folder, 1)
    numbers = np.concatenate([weights, data, np.float32([[0.31, 0.41, 0.59, 0.26]])]).ravel()
    traces = [b"secret", bytes(opgrid.folder), bytes(ROOT), *(each.tobytes() for each in numbers)]
    for file in filter(Path.is_file, done.folder.rglob("*")):
        content = file.name.encode() + file.read_bytes()
        assert [trace for trace in traces if trace in content] == [], file
    kept = [numpy_helper.to_array(t).tolist() for t in Folder(done.folder).model.graph.initializer]
    assert kept[1:] == [3, True, [-1, 2, 2]]


def test_a_fault_that_needs_the_weights_is_not_confirmed(opgrid):
    twist = """
        if any(onnx.numpy_helper.to_array(w).flat[0] == 77 for w in model.graph.initializer):
            raise ValueError("an unlucky weight")
    """
    model = model_from("(float[2] x) => (float[2] y) { y = Mul(x, w) }", w=np.float32([77, 1.5]))
    opgrid.submit(as_file(opgrid, model), "-t", write_adapter(opgrid.folder, twist), "--no-reduce")
    assert "does not remain" in repro(opgrid, "in.onnx", "--scrub", status=1).stdout


def test_on_a_shared_farm(opgrid, farm):
    recipe = write_command(opgrid.folder, f"! ({ONLY_TANH})")
    farm.start_coordinator()
    farm.start_worker("-t", recipe)
    server = ("--server", farm.address)
    report = opgrid.submit(
        write_chain(opgrid.folder), "-t", "tool@1", "--no-reduce", *server
    ).report
    case = case_of(report, "Tanh")
    assert "give its file with -t" in repro(opgrid, case, *server, status=2).stderr
    run_script(repro(opgrid, case, *server, "-t", recipe, "--scrub").folder, 1)
