"""A whole model outranks its cases, and no node hides behind a twin."""

import re

import pytest

from support.npu import save_model, write_npu
from support.tools import results_by_op, write_chain


def place(condition):
    return (
        f"on_cpu = [OnCpu(node.name, node.op_type, 'no kernel') for node in nodes if {condition}]"
    )


def test_only_what_the_compiled_model_has_on_the_cpu_is_shown(opgrid):
    tool = write_npu(opgrid.folder, place("node.op_type == 'Tanh' or ops == ['Neg']"))
    done = opgrid.submit(write_chain(opgrid.folder), "-t", tool, status=0)
    results = results_by_op(done.report)
    assert [op for op, result in results.items() if result.get("only_alone")] == ["Neg"]
    assert "1 of 4 nodes" in done.stdout.splitlines()[1]
    assert "on CPU tanh (Tanh)" in done.stdout
    assert "Tanh: fallback" in done.stdout
    assert "Neg: fallback" not in done.stdout
    assert "Neg: fallback" in opgrid.run("report", "last", "--all").stdout


def test_a_refusal_alone_is_no_finding_but_a_mismatch_is(opgrid):
    refuses = "if ops == ['Neg']: raise UnsupportedError('no lone Neg')"
    tool = write_npu(opgrid.folder, refuses, after="if ops == ['Tanh']: outputs[0] *= 2")
    results = results_by_op(opgrid.submit(write_chain(opgrid.folder), "-t", tool, status=1).report)
    assert results["Neg"]["verdict"] == "inconclusive"
    assert results["Neg"]["as_written"]["verdict"] == "unsupported"
    assert results["Tanh"]["verdict"] == "mismatch"


def test_a_refusal_that_blocks_another_model_stays_a_finding(opgrid):
    models = [write_chain(opgrid.folder, f"{op}.onnx", (op, "Neg")) for op in ("Relu", "Tanh")]
    refuses = "if 'Neg' in ops and 'Relu' not in ops: raise UnsupportedError('no Neg')"
    done = opgrid.submit(*models, "-t", write_npu(opgrid.folder, refuses), "--no-reduce", status=1)
    assert results_by_op(done.report)["Neg"]["verdict"] == "unsupported"


@pytest.mark.parametrize(
    ("factor", "fails_if", "flags"),
    [(100, "np.abs(x).max() > 9", ["--no-reduce"]), (-1, "x.max() <= 0", [])],
    ids=["the extreme twin", "the culprit"],
)
def test_a_node_that_fails_on_its_own_data_gives_its_case_the_verdict(
    opgrid, factor, fails_if, flags
):
    graph = f"""(float[4, 8] x) => (float[4, 8] y) <float factor = {{{factor}}}> {{
        [first] a = Abs(x)
        b = Mul(a, factor)
        [second] y = Abs(b) }}"""
    fault = f"""
        if ops[-1] == 'Abs':
            (x,) = inputs.values() if len(ops) == 1 else [outputs[0] * np.sign({factor})]
            outputs[0] *= 0.5 if {fails_if} else 1
    """
    tool = write_npu(opgrid.folder, after=fault)
    done = opgrid.submit(save_model(opgrid.folder, graph), "-t", tool, *flags, status=1)
    result = results_by_op(done.report)["Abs"]
    assert (result["verdict"], result["twin"]) == ("mismatch", "second")


def test_a_fallback_has_an_edge_too(opgrid):
    tool = write_npu(
        opgrid.folder, place("next(iter(inputs.values())).shape[-1] > 256 and 'Tanh' in ops")
    )
    model = save_model(opgrid.folder, "(float[1, 300] x) => (float[1, 300] y) { y = Tanh(x) }")
    assert "[1, 256] works on the accelerator" in opgrid.submit(model, "-t", tool, status=0).stdout


@pytest.mark.parametrize("subject", ["tanh", "Tanh"])
def test_log_takes_a_node_or_an_operator(opgrid, subject):
    refuses = "if 'Tanh' in ops: raise UnsupportedError(f'{nodes[0].name} is refused')"
    opgrid.submit(write_chain(opgrid.folder), "-t", write_npu(opgrid.folder, refuses), status=1)
    log = opgrid.run("log", "last", subject, status=0).stdout
    assert re.match(r"Tanh, case \w+", log)
    assert "tanh is refused" in log
