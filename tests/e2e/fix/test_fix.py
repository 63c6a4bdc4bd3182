"""The search and its outcomes, on made-up toolchains."""

import signal

import numpy as np
import onnx
import pytest

from support.cases import floats, model_from
from support.fixing import assert_same, fix, only_with, ops_of, rewrites_of
from support.npu import STOPS_AT_11, save_model, write_npu
from support.tools import wait_until, write_command

SPLIT = """(float[2, 4] x) => (float[2, 2] y) {
    r = Relu(x)
    [halve] unused, half = Split <axis = 1> (r)
    [last] y = Exp(half)
}"""
FLATTEN = """(float[n, 2, 4] x) => (float[n, 8] y) {
    shape = Shape(x)
    batch = Gather(shape, first)
    target = Concat <axis = 0> (batch, rest)
    y = Reshape(x, target)
}"""
BRANCHES = """(float[4] x, int64 rate) => (float[4] y) {
    is_fast = Equal(rate, fast)
    y = If(is_fast) <then_branch = a () => (float[4] t) { t = Neg(x) },
                     else_branch = b () => (float[4] t) { t = Abs(x) }>
}"""


def refusing(*ops):
    return f"for op in {ops}:\n    if op in ops: raise UnsupportedError('no ' + op)"


def fused_wrongly(first, second):
    return f"""
        made = {{node.output[0] for node in nodes if node.op_type == '{first}'}}
        if any(node.op_type == '{second}' and made & set(node.input) for node in nodes):
            raise UnsupportedError('bad fusion')"""


def test_it_changes_only_what_the_whole_model_needs(opgrid):
    graph = SPLIT.replace("y = Exp(half)", "y = Pow(half, two)")
    model = save_model(opgrid.folder, graph, two=np.float32(2))
    alone = "if ops == ['Pow']: raise UnsupportedError('no Split')"
    done = fix(opgrid, model, write_npu(opgrid.folder, refusing("Split"), alone), status=0)

    assert done.report["state"] == "fixed"
    (change,) = done.report["changes"]
    assert (change["rewrite"], change["nodes"]) == ("split-to-slices", ["halve"])
    assert [result["verdict"] for result in done.report["after"]] == ["pass"] * 3
    assert ops_of(done.output) == ["Relu", "Slice", "Pow"]
    assert "3 input seeds" in done.stdout
    assert_same(model, done.output)


def test_a_model_that_works_is_written_unchanged(opgrid):
    model = save_model(opgrid.folder, SPLIT)
    done = fix(opgrid, model, write_command(opgrid.folder, "true"), status=0)
    assert (done.report["state"], done.report["changes"]) == ("not_needed", [])
    assert onnx.load(done.output) == onnx.load(model)


def test_a_partly_fixed_model_is_not_called_fixed(opgrid):
    model = save_model(opgrid.folder, SPLIT)
    tool = write_command(opgrid.folder, '! grep -aoE "Split|Exp" "$1"')
    (opgrid.folder / "fixed.onnx").write_text("older")
    done = fix(opgrid, model, tool, "--partial", "part.onnx", "--without=by-exp", status=1)

    assert (done.report["state"], done.report["output"]) == ("partly_fixed", "part.onnx")
    assert [each["nodes"] for each in done.report["remaining"]] == [["last"]]
    assert done.output.read_text() == "older"
    assert ops_of(opgrid.folder / "part.onnx") == ["Relu", "Slice", "Exp"]
    assert "Not fixed" in done.stdout


def test_a_rewrite_that_does_not_help_is_not_kept(opgrid):
    model = save_model(opgrid.folder, SPLIT)
    tool = write_npu(opgrid.folder, refusing("Split", "Slice"))
    done = fix(opgrid, model, tool, *only_with(opgrid, "split-to-slices"), status=1)
    assert (done.report["state"], done.report["changes"]) == ("not_fixed", [])
    assert done.report["remaining"][0]["tried"] == [
        "split-to-slices: its Slice is then unsupported: no Slice"
    ]
    assert not done.output.exists()


def test_what_a_rewrite_brings_in_is_rewritten_too(opgrid):
    graph = "(float[2, 3] a, float[3] b) => (float[2, 3] y) { y = Where(mask, a, b) }"
    model = save_model(opgrid.folder, graph, mask=[True, False, True])
    tool = write_npu(opgrid.folder, refusing("Where", "Expand", "Mul"))
    done = fix(opgrid, model, tool, status=0)
    assert rewrites_of(done) == ["where-to-slices", "expand-to-concat"]
    assert_same(model, done.output)


def test_each_faulty_fusion_gets_one_barrier(opgrid):
    links = " ".join(f"s{at} = Sin(v{at}) v{at + 1} = Cos(s{at})" for at in range(4))
    graph = f"(float[4] v0) => (float[4] y) {{ {links} a = Abs(v4) y = Cos(a) }}"
    model = save_model(opgrid.folder, graph)
    done = fix(opgrid, model, write_npu(opgrid.folder, fused_wrongly("Sin", "Cos")), status=0)
    assert ops_of(done.output) == ["Sin", "Mul", "Cos"] * 4 + ["Abs", "Cos"]
    assert done.report["changes"][0]["cause"]["culprit"]["ops"] == ["Sin", "Cos"]
    assert_same(model, done.output)


def test_freezing_is_said_plainly_and_can_be_forbidden(opgrid):
    model = save_model(opgrid.folder, FLATTEN, first=[0], rest=[-1])
    tool = write_command(opgrid.folder, '! grep -ao Shape "$1"')
    assert fix(opgrid, model, tool, "--without", "freeze-shapes", status=1).report["changes"] == []

    done = fix(opgrid, model, tool, "--shape", "x=5,2,4", status=0)
    assert rewrites_of(done) == ["freeze-shapes"]
    assert "'x' now takes only the shape [5, 2, 4]" in done.stdout
    assert "only compiled it" in done.stdout
    assert_same(model, done.output, x=(5, 2, 4))


def test_an_if_that_data_decides_gets_both_branches_or_a_pin(opgrid):
    model = save_model(opgrid.folder, BRANCHES, fast=np.int64(16000))
    arguments = (opgrid, model, write_npu(opgrid.folder, refusing("If")), "--value", "rate=16000")
    assert "use --pin rate" in fix(*arguments, "--without=if-to-where", status=1).stdout
    done = fix(*arguments, status=0)
    assert rewrites_of(done) == ["if-to-where"]
    assert_same(model, done.output, rate=np.array(8000))

    done = fix(*arguments, "--pin", "rate", status=0)
    assert done.report["changes"][0]["limits"] == [
        "'rate' must be 16000; any other value gives wrong outputs"
    ]
    assert_same(model, done.output, rate=np.array(16000))


def test_a_fault_on_another_seed_is_not_missed(opgrid):
    model = save_model(opgrid.folder, SPLIT)
    x = floats(2, 4)
    np.save(opgrid.folder / "x.npy", x)
    other_data = f"'x' in inputs and inputs['x'].tolist() != {x.tolist()}"
    wrong = f"if 'Slice' in ops and {other_data}: outputs[0] += 1"
    tool = write_npu(opgrid.folder, refusing("Split"), after=wrong)
    done = fix(opgrid, model, tool, "--input", "x=x.npy", status=1)
    assert [result["verdict"] for result in done.report["after"]] == ["pass"] + ["mismatch"] * 2
    assert done.report["state"] == "partly_fixed"
    assert not done.output.exists()


def test_what_the_reference_cannot_confirm_is_incomplete(opgrid):
    graph = model_from(SPLIT.replace("Exp", "vendor.Warp"), 11, imports=', "vendor" : 1')
    model = save_model(opgrid.folder, graph)
    done = fix(opgrid, model, write_command(opgrid.folder, '! grep -ao Split "$1"'), status=3)
    assert done.report["state"] == "incomplete"
    assert "cannot confirm" in done.report["reason"]
    assert not done.output.exists()


def test_a_fallback_is_rewritten_on_request(opgrid):
    model = save_model(opgrid.folder, SPLIT)
    placed = "on_cpu = [OnCpu(n.name, 'Split', '') for n in nodes if n.op_type == 'Split']"
    tool = write_npu(opgrid.folder, placed)
    done = fix(opgrid, model, tool, status=0)
    assert done.report["state"] == "not_needed"
    assert "--no-fallback" in done.stdout
    assert rewrites_of(fix(opgrid, model, tool, "--no-fallback", status=0)) == ["split-to-slices"]


def test_a_refused_version_is_converted_first(opgrid):
    model = save_model(opgrid.folder, SPLIT, 13)
    limits = {"opsets": {"lowest": 10, "highest": 11}, "highest_ir": 6}
    tool = write_npu(opgrid.folder, STOPS_AT_11, refusing("Split"), **limits)
    done = fix(opgrid, model, tool, status=0)
    assert rewrites_of(done) == ["convert-version", "split-to-slices"]
    assert_same(model, done.output)


def test_the_budget_ends_the_search(opgrid):
    model = save_model(opgrid.folder, SPLIT)
    tool = write_command(opgrid.folder, '! grep -aoE "Split|Exp" "$1"')
    done = fix(opgrid, model, tool, "--budget", 1, status=1)
    assert (done.report["out_of_budget"], done.report["jobs"]) == (True, 1)
    assert "raise --budget" in done.stdout


def test_it_works_on_a_farm_and_with_external_data(opgrid, farm):
    graph = model_from(SPLIT.replace("Relu(x)", "MatMul(x, w)"), 11, w=floats(4, 4))
    model = opgrid.folder / "model.onnx"
    onnx.save(graph, model, save_as_external_data=True, location="weights", size_threshold=0)
    farm.start_coordinator()
    tool = write_command(opgrid.folder, '! grep -ao Split "$1"')
    farm.start_worker("-t", tool, "--no-second-opinion")
    done = fix(opgrid, model, "tool@1", "--server", farm.address, status=0)
    assert_same(model, done.output)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model.onnx -o ./model.onnx", "model.onnx"),
        ("model.onnx -o out --partial model.onnx", "model.onnx"),
        ("model.onnx -o out --json model.onnx", "model.onnx"),
        ("model.onnx -o out --json ./out", "two outputs"),
        ("model.onnx -o out -t opencv@4.13.0", "one toolchain"),
        ("model.onnx", "--bundle"),
        ("model.onnx --bundle out", "has no 'bundle'"),
        ("model.onnx -o out --pin x", "--value x="),
        ("model.onnx -o out --without magic", "freeze-shapes"),
        ("model.onnx -o out --shape z=1", "'z'"),
        (". -o out", "one model file"),
        ("tool.sh -o out", "not a binary ONNX model"),
    ],
)
def test_bad_usage_writes_nothing(opgrid, arguments, message):
    before = save_model(opgrid.folder, SPLIT).read_bytes()
    tool = write_command(opgrid.folder, "true")
    assert message in opgrid.run("fix", "-t", tool, *arguments.split(), status=2).stderr
    assert (opgrid.folder / "model.onnx").read_bytes() == before
    assert not (opgrid.folder / "out").exists()


def test_an_operator_is_lowered_through_others_that_fail_too(opgrid):
    graph = "(float[2, 4] x) => (float[2, 4] y) { y = Mish(x) }"
    model = save_model(opgrid.folder, graph, 18)
    tool = write_npu(opgrid.folder, refusing("Mish", "Softplus", "Tanh", "Sigmoid", "Abs"))
    done = fix(opgrid, model, tool, status=0)
    assert len(rewrites_of(done)) > 2
    assert "times the nodes" in done.stdout
    assert_same(model, done.output)


def test_a_lowering_whose_nodes_fail_together_gets_a_barrier(opgrid):
    model = save_model(opgrid.folder, "(float[2, 4] x) => (float[2, 4] y) { y = Mish(x) }", 18)
    tool = write_npu(opgrid.folder, refusing("Mish"), fused_wrongly("Softplus", "Tanh"))
    done = fix(opgrid, model, tool, *only_with(opgrid, "function-body", "break-fusion"), status=0)
    assert rewrites_of(done) == ["function-body", "break-fusion"]
    assert_same(model, done.output)


def test_only_the_nodes_that_fail_are_rewritten(opgrid):
    graph = """(float[2, 4] x) => (float[2, 4] y) {
        [front] s = Softmax <axis = 0> (x)
        [back] y = Softmax <axis = -1> (s)
    }"""
    model = save_model(opgrid.folder, graph, 13)
    picky = "if any(a.i < 0 for n in nodes for a in n.attribute): raise UnsupportedError('axis')"
    done = fix(opgrid, model, write_npu(opgrid.folder, picky), status=0)
    (change,) = done.report["changes"]
    assert (change["rewrite"], change["nodes"]) == ("positive-axes", ["back"])


def test_a_partial_gain_on_the_accelerator_is_kept(opgrid):
    model = save_model(opgrid.folder, SPLIT)
    placed = (
        "on_cpu = [OnCpu(n.name, n.op_type, '') for n in nodes if n.op_type in ('Split', 'Exp')]"
    )
    tool = write_npu(opgrid.folder, placed)
    options = ("--no-fallback", "--partial", "part.onnx", "--without=by-exp")
    done = fix(opgrid, model, tool, *options, status=1)
    assert done.report["state"] == "partly_fixed"
    assert ops_of(opgrid.folder / "part.onnx") == ["Relu", "Slice", "Exp"]


def test_the_outcome_does_not_depend_on_the_cache(opgrid):
    model = save_model(opgrid.folder, SPLIT.replace("Exp", "Softsign"))
    tool = write_npu(opgrid.folder, refusing("Split", "Softsign", "Abs"))
    cold, warm = (fix(opgrid, model, tool, status=0).output.read_bytes() for _ in range(2))
    assert cold == warm


def test_a_random_operator_does_not_stop_the_verification(opgrid):
    graph = SPLIT.replace("y = Exp(half)", "noise = RandomNormalLike(half) y = Add(half, noise)")
    model = save_model(opgrid.folder, graph)
    done = fix(opgrid, model, write_npu(opgrid.folder, refusing("Split")), status=0)
    assert rewrites_of(done) == ["split-to-slices"]
    assert "unchecked" in done.stdout


def test_an_interrupted_fix_keeps_its_progress(opgrid):
    model = save_model(opgrid.folder, SPLIT.replace("Exp", "Tanh"))
    waiting = opgrid.folder / "waiting"
    hang = f"if 'Sigmoid' in ops: open('{waiting}', 'w'); __import__('time').sleep(200)"
    tool = write_npu(opgrid.folder, refusing("Split", "Tanh"), hang)
    arguments = ("-t", tool, "-o", "out.onnx", "--partial", "part.onnx")
    with opgrid.start("fix", model, *arguments) as process:
        wait_until(waiting.exists)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=60)
    assert process.returncode == 3, stderr
    assert "tried rewrites of Tanh" in " ".join(stdout.split())
    assert ops_of(opgrid.folder / "part.onnx") == ["Relu", "Slice", "Tanh"]
    assert not (opgrid.folder / "out.onnx").exists()
