"""A case that gives an accelerator nothing to do is judged between convolutions."""

import pytest

from support.cases import side_by_side
from support.npu import NEEDS_A_CONV, save_model, write_npu
from support.tools import only, results_by_op, verdicts_by_op, write_chain, write_command

MIXED = """(float a, float[5] b, float[2, 3, 4] c, float[2, 3, 4, 5] d, float[1, 2, 3, 4, 5] e,
            float16[2, 3] half, int64[2, 3] whole, bool[4] flags, float[0, 3] empty)
    => (float y0, int64[1, n] y1, bool[2, 3, 4] y2, float[5, 4, 3, 2] y3, float[1, 1, 3, 4, 5] y4,
        float[1, 1, 3, 4, 5] y5, float16[2, 3] y6, int64[2, 3] y7, float[4] y8, float[0, 3] y9) {
    y0 = Exp(a)
    y1 = NonZero(b)
    y2 = Less(c, c)
    y3 = Transpose(d)
    y4, y5 = Split<axis = 1>(e)
    y6 = Tanh(half)
    y7 = Abs(whole)
    y8 = Cast<to = 1>(flags)
    y9 = Relu(empty)
}"""


def test_every_rank_and_type_is_wrapped(opgrid):
    glue_on_cpu = """
        on_cpu = [OnCpu(n.name, n.op_type, 'slow') for n in nodes
                  if n.op_type in ('Reshape', 'Conv', 'Exp')]
    """
    tool = write_npu(opgrid.folder, NEEDS_A_CONV, glue_on_cpu)
    model = save_model(opgrid.folder, MIXED)
    report = opgrid.submit(model, "-t", tool, "--no-reduce", status=1).report

    results = results_by_op(report)
    assert len(results) == 9
    for op, result in results.items():
        assert result["verdict"] == ("fallback" if op == "Exp" else "pass"), result
        assert (result["via"], result["as_written"]["message"]) == ("wrapped", "nothing to do")
    assert results["Exp"]["message"] == "Exp: slow"
    whole = report["models"][0]["results"]["tool@1"]
    assert (whole["verdict"], whole["via"]) == ("unsupported", "alone")

    again = results_by_op(opgrid.submit(model, "-t", tool, "--no-reduce").report)
    assert all(result["cached"] for result in again.values())


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ("if 'Tanh' in ops: raise UnsupportedError('no Tanh')", "unsupported"),
        ("for n in nodes: n.op_type = n.op_type.replace('Tanh', 'Sin')", "mismatch"),
        ("if 'Tanh' in ops: raise UnsupportedError('still nothing', 'context')", "inconclusive"),
    ],
)
def test_the_operator_keeps_its_own_faults(opgrid, fault, verdict):
    tool = write_npu(opgrid.folder, NEEDS_A_CONV, fault)
    report = opgrid.submit(write_chain(opgrid.folder), "-t", tool, "--no-reduce").report
    assert verdicts_by_op(report) == only("Tanh", verdict)


@pytest.mark.parametrize(
    "fault", ["raise CrashError('in Reshape')", "outputs = [-y for y in outputs]"]
)
def test_a_fault_of_the_glue_is_not_the_operators(opgrid, fault):
    tool = write_npu(opgrid.folder, NEEDS_A_CONV, after=f"if 'Reshape' in ops: {fault}")
    report = opgrid.submit(write_chain(opgrid.folder), "-t", tool, "--no-reduce").report
    assert verdicts_by_op(report) == only("Tanh", "pass")


def test_the_glue_does_not_excuse_wrong_integers(opgrid):
    model = side_by_side([("Neg", [(40,)], {})], 11)
    model.graph.input[0].type.tensor_type.elem_type = 6
    one_wrong = "if 'Neg' in ops: outputs[0][0] += 1"
    tool = write_npu(opgrid.folder, NEEDS_A_CONV, after=one_wrong, precision="int8")
    report = opgrid.submit(save_model(opgrid.folder, model), "-t", tool, "--no-reduce").report
    assert verdicts_by_op(report) == {"Neg": "mismatch"}


def test_a_rule_that_matches_the_glue_is_no_fallback(opgrid):
    script = """
        grep -q Conv "$1" || { echo nothing to do; exit 1; }
        if grep -q -e Reshape -e Tanh "$1"; then echo on the CPU; fi
    """
    rules = [
        {"match": "nothing to do", "verdict": "unsupported", "refused_for": "context"},
        {"match": "on the CPU", "verdict": "fallback"},
    ]
    tool = write_command(opgrid.folder, script, rules=rules)
    report = opgrid.submit(write_chain(opgrid.folder), "-t", tool, "--no-reduce").report
    assert verdicts_by_op(report) == only("Tanh", "fallback")
