"""A model that fails as none of its cases does is shrunk to the nodes that are to blame."""

import json
import signal

import numpy as np
import onnx
import pytest

from support.cases import floats, model_from
from support.npu import save_model, write_npu
from support.program import FAULT_MODELS
from support.tools import wait_until, write_chain, write_command

# True if a node of the first kind feeds one of the second.
FEEDS = """
def feeds(first, second):
    made = {name for node in nodes if node.op_type == first for name in node.output}
    return any(node.op_type == second and made & set(node.input) for node in nodes)
"""
LONG = ("Relu", "Neg", "Abs", "Cos", "Exp", "Sqrt", "Tanh", "Sigmoid", "Sin", "Atan", "Erf", "Elu")


def refuses(condition, message="cannot fuse"):
    return f"if {condition}: raise UnsupportedError({message!r})"


def whole(done, toolchain="tool@1"):
    return done.report["models"][0]["results"][toolchain]


def submit(opgrid, model, *before, options=(), **keys):
    tool = write_npu(opgrid.folder, FEEDS, *before, **keys)
    return opgrid.submit(model, "-t", tool, *options, status=1)


def test_a_pair_is_found_whatever_the_jobs_and_then_comes_from_the_cache(opgrid):
    model, fault = write_chain(opgrid.folder, ops=LONG), refuses("feeds('Tanh', 'Sigmoid')")
    first = submit(opgrid, model, fault, options=["--jobs", "1"])
    culprit = whole(first)["culprit"]
    assert (culprit["ops"], culprit["nodes"]) == (["Tanh", "Sigmoid"], ["tanh", "sigmoid"])
    assert culprit["minimal"]
    assert not culprit["needs_dynamic_shapes"]
    assert not culprit["needs_folded_nodes"]
    assert len(first.report["cases"]) == len(LONG)
    assert "  cause  Tanh, Sigmoid\n  nodes  tanh, sigmoid\n" in first.stdout
    assert "cause: Tanh, Sigmoid" in opgrid.run("log", "last", model.name).stdout

    jobs = first.stdout.split(" jobs, ")[0].split()[-1]
    assert f"{jobs} jobs, {jobs} from the cache" in submit(opgrid, model, fault).stdout
    afresh = submit(opgrid, model, fault, options=["--jobs", "3", "--no-cache"])
    assert f"{jobs} jobs, 0 from the cache" in afresh.stdout
    assert whole(afresh)["culprit"]["nodes"] == culprit["nodes"]

    plain = submit(opgrid, model, fault, options=["--no-reduce"])
    assert "culprit" not in whole(plain)
    assert f" {len(LONG) + 1} jobs" in plain.stdout


def test_it_does_not_slide_into_another_failure(opgrid):
    done = submit(
        opgrid,
        write_chain(opgrid.folder, ops=LONG),
        refuses("'Neg' in ops and 'Erf' in ops", "the real fault"),
        refuses("'Abs' in ops", "a lesser one"),
    )
    assert whole(done)["culprit"]["ops"] == ["Neg", "Erf"]


def test_a_case_that_fails_so_under_its_own_name_is_the_explanation(opgrid):
    by_name = """for node in nodes:
        if node.op_type == 'Tanh': raise UnsupportedError(f'{node.name} of {len(ops)} is a Tanh')"""
    done = submit(opgrid, write_chain(opgrid.folder), by_name)
    (tanh,) = (case["id"] for case in done.report["cases"] if case["op"] == "Tanh")
    assert "culprit" not in whole(done)
    assert whole(done)["same_as_case"] == tanh


FLATTENS = """(float[batch, 2, 3] x) => (float[batch, 6] y) {
    r = Relu(x)
    t = Tanh(r)
    shape = Shape(t)
    batch = Gather(shape, first)
    target = Concat<axis = 0>(batch, rest)
    flat = Reshape(t, target)
    y = Sin(flat)
}"""
IS_DYNAMIC = "not model.graph.input[0].type.tensor_type.shape.dim[0].dim_value"


@pytest.mark.parametrize(
    ("condition", "ops", "dynamic", "folded"),
    [
        (f"'Tanh' in ops and {IS_DYNAMIC}", ["Tanh"], True, False),
        ("feeds('Concat', 'Reshape')", ["Concat", "Reshape"], False, True),
        (f"'Shape' in ops and {IS_DYNAMIC}", ["Shape"], True, True),
        ("feeds('Reshape', 'Sin')", ["Reshape", "Sin"], False, False),
    ],
)
def test_dynamic_shapes_and_folded_nodes_are_told_apart(opgrid, condition, ops, dynamic, folded):
    model = save_model(opgrid.folder, FLATTENS, first=[0], rest=[6])
    culprit = whole(submit(opgrid, model, refuses(condition)))["culprit"]
    assert culprit["ops"] == ops
    assert (culprit["needs_dynamic_shapes"], culprit["needs_folded_nodes"]) == (dynamic, folded)


def test_wrong_values_are_traced_through_subgraphs_functions_and_external_data(opgrid):
    graph = """(float[4, 6] x, bool c) => (float[2, 6] y, float[4, 6] apart) {
        m = MatMul(x, w)
        f = local.Twice(m)
        unused, half = Split<axis = 0>(f)
        chosen = If(c) <then_branch = a () => (float[2, 6] p) { p = Sin(half) },
                        else_branch = b () => (float[2, 6] q) { q = Cos(half) }>
        total = Loop(trips, "", chosen) <body = l (int64 i, bool go, float[2, 6] s)
            => (bool again, float[2, 6] next) { again = Identity(go)  next = Add(s, half) }>
        y = Tanh(total)
        apart = Abs(x)
    }"""
    twice = '<domain: "local", opset_import: ["" : 13]> Twice (a) => (b) { b = Add(a, a) }'
    model = model_from(graph, imports=', "local": 1', functions=twice, w=floats(6, 6), trips=2)
    onnx.save(model, opgrid.folder / "m.onnx", save_as_external_data=True, size_threshold=100)
    wrong = "if {'MatMul', 'Split', 'Loop'} <= set(ops): outputs[-1] = outputs[-1] + 1"
    done = submit(opgrid, "m.onnx", after=wrong)
    assert whole(done)["verdict"] == "mismatch"
    assert whole(done)["culprit"]["ops"] == ["MatMul", "Split", "Loop"]


def test_a_fault_that_needs_the_real_tensors_is_kept(opgrid):
    graph = """(float[2, 3] x) => (float[2, 3] y) {
        a = Abs(x)  big = Add(a, shift)  root = Sqrt(big)  t = Log(root)  y = Sin(t)
    }"""
    model = save_model(opgrid.folder, graph, shift=np.float32(1e4))
    wrong = """if feeds('Log', 'Sin') and ('Add' in ops or max(map(np.max, inputs.values())) > 50):
        outputs = [-y for y in outputs]"""
    assert whole(submit(opgrid, model, after=wrong))["culprit"]["ops"] == ["Log", "Sin"]


def test_error_that_builds_up_has_no_culprit(opgrid):
    steps = " ".join(f"v{at + 1} = Neg(v{at})" for at in range(12))
    model = save_model(opgrid.folder, f"(float[8, 8] v0) => (float[8, 8] v12) {{ {steps} }}")
    drift = "outputs = [y * np.float32(1.008 ** len(ops)) for y in outputs]"
    done = submit(opgrid, model, after=drift, precision="float16")
    assert whole(done)["verdict"] == "mismatch"
    assert "culprit" not in whole(done)
    assert "the error builds up from node to node" in done.stdout


def test_a_wrong_shape_is_not_pinned_on_error_that_builds_up(opgrid):
    steps = " ".join(f"v{at + 1} = Neg(v{at})" for at in range(12))
    graph = f"(float[8, 8] v0) => (float[8, 8] y) {{ {steps} t = Tanh(v12) y = Relu(t) }}"
    faults = """
        outputs = [y * np.float32(1.008 ** ops.count("Neg")) for y in outputs]
        if "Tanh" in ops and "Relu" in ops:
            outputs = [y[1:] for y in outputs]"""
    done = submit(opgrid, save_model(opgrid.folder, graph), after=faults, precision="float16")
    assert whole(done)["culprit"]["ops"] == ["Tanh", "Relu"]


def test_nor_is_it_beside_an_output_that_is_nearly_right(opgrid):
    graph = """(float[8, 8] x) => (float[8, 8] y, float[8, 8] t) {
        a = Neg(x)  s = Sin(a)  t = Tanh(s)  y = Relu(t)
    }"""
    faults = """
        outputs = [y * np.float32(1.001) for y in outputs]
        if {"Sin", "Tanh", "Relu"} <= set(ops):
            outputs[0] = outputs[0][1:]"""
    done = submit(opgrid, save_model(opgrid.folder, graph), after=faults, precision="float16")
    assert whole(done)["culprit"]["ops"] == ["Sin", "Tanh", "Relu"]


def test_a_fault_of_the_file_is_not_pinned_on_nodes(opgrid):
    done = submit(opgrid, write_chain(opgrid.folder), refuses("model.graph.name == 'g'"))
    assert "culprit" not in whole(done)
    assert "do not fail so in a file that opgrid writes" in whole(done)["reduction_note"]


def test_it_says_when_the_budget_ran_out(opgrid):
    steps = " ".join(f"v{at + 1} = Tanh(v{at})" for at in range(200))
    model = save_model(opgrid.folder, f"(float[2] v0) => (float[2] v200) {{ {steps} }}")
    tool = write_command(opgrid.folder, '(($(grep -ao Tanh "$1" | wc -l) < 150))')
    done = opgrid.submit(model, "-t", tool, status=1)
    assert not whole(done)["culprit"]["minimal"]
    assert 150 <= len(whole(done)["culprit"]["ops"]) < 200
    assert "its budget of 96 jobs ran out" in done.stdout
    assert int(done.stdout.split(" jobs, ")[0].split()[-1]) <= 2 + 96


def test_an_interrupt_loses_no_verdict(opgrid):
    script = """count=$(grep -aoE 'Relu|Tanh|Sigmoid|Neg' "$1" | wc -l)
        if ((count == 2)); then touch "$HERE/reducing"; sleep 120; fi
        ((count < 4))"""
    arguments = write_chain(opgrid.folder), "-t", write_command(opgrid.folder, script)
    with opgrid.start("submit", *arguments, "--json", "-") as process:
        try:
            wait_until((opgrid.folder / "reducing").exists)
        finally:
            process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate(timeout=60)[0])
    result = report["models"][0]["results"]["tool@1"]
    assert (result["verdict"], result["reduction_note"]) == ("unsupported", "the run was cancelled")


def test_onnx_runtime_fuses_pad_and_maxpool_wrongly(opgrid):
    model = FAULT_MODELS / "ort-pad-maxpool-fusion-wrong.onnx"
    done = opgrid.submit(model, "-t", "onnxruntime@1.26.0", status=1)
    assert whole(done, "onnxruntime@1.26.0")["culprit"]["ops"] == ["Pad", "MaxPool"]


def test_real_models_on_opencv(opgrid, public_models):
    names = ("magika", "ppocr_rec", "silero_vad", "yunet_dyn")
    models = [public_models / f"{name}.onnx" for name in names]
    shapes = ("--shape", "x=1,3,32,100", "--shape", "height=64", "--shape", "width=64")
    report = opgrid.submit(*models, *shapes, "-t", "opencv@4.13.0", status=1).report
    magika, ppocr, silero, yunet = (each["results"]["opencv@4.13.0"] for each in report["models"])

    assert magika["verdict"] == "crash"
    assert magika["culprit"]["minimal"]
    assert len(magika["culprit"]["ops"]) <= 9
    assert "Transpose" in ppocr["culprit"]["ops"]
    assert ppocr["culprit"]["needs_dynamic_shapes"]
    assert not ppocr["culprit"]["needs_folded_nodes"]
    assert yunet["culprit"]["ops"] == ["Shape"]
    assert yunet["culprit"]["needs_dynamic_shapes"]
    assert {case["id"]: case["op"] for case in report["cases"]}[silero["same_as_case"]] == "If"
