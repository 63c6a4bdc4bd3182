"""At reduced precision, what rounding the inputs explains is no finding, and the rest still is."""

import numpy as np
import pytest

from support.cases import floats, side_by_side
from support.npu import save_model, write_npu
from support.tools import results_by_op, verdicts_by_op

X = (1, 4, 16, 16)
NODES = [
    ("Reciprocal", [X], {}),
    ("Div", [X, X], {}),
    ("Sign", [X], {}),
    ("Tan", [X], {}),
    ("MatMul", [X, floats(16, 16)], {}),
    ("Tanh", [X], {}),
]


def submit(opgrid, precision, after="pass"):
    angles = opgrid.folder / "angles.npy"
    np.save(angles, floats(*X) * 100)
    rounds = f"inputs = {{name: {precision}(x) for name, x in inputs.items()}}"
    tool = write_npu(opgrid.folder, rounds, after=after, precision=precision)
    model = save_model(opgrid.folder, side_by_side(NODES, 11))
    return opgrid.submit(model, "--input", f"i3_0={angles}", "-t", tool, "--no-reduce").report


@pytest.mark.parametrize(
    ("precision", "excused"), [("float16", {"Tan"}), ("int8", {"Reciprocal", "Div", "Sign", "Tan"})]
)
def test_correct_operators_raise_no_alarm(opgrid, precision, excused):
    for op, result in results_by_op(submit(opgrid, precision)).items():
        assert result["verdict"] == ("inconclusive" if op in excused else "pass"), op
        assert (f"to {precision} explains" in result["message"]) == (op in excused)


@pytest.mark.parametrize("precision", ["float16", "int8"])
@pytest.mark.parametrize("wrong", ["y / 2", "np.roll(y, 1)"])
def test_wrong_outputs_are_still_caught(opgrid, precision, wrong):
    report = submit(opgrid, precision, f"if ops != ['Conv']: outputs = [{wrong} for y in outputs]")
    verdicts = verdicts_by_op(report)
    if precision == "int8":
        # Next to a pole's value, int8 has no steps left for the other elements.
        assert "pass" not in {verdicts.pop(op) for op in ("Reciprocal", "Div", "Tan")}
    assert set(verdicts.values()) == {"mismatch"}, verdicts


@pytest.mark.parametrize(
    ("offset", "factor", "verdict"),
    [(1000, 1, "mismatch"), (1, 1, "pass"), (1, 0.5, "mismatch")],
)
def test_a_whole_model_may_round_between_its_layers(opgrid, offset, factor, verdict):
    graph = f"""(float[1, 4, 16, 16] x) => (float[1, 4, 16, 16] y) <float offset = {{{offset}}}> {{
        raised = Add(x, offset)
        y = Sub(raised, offset) }}"""
    rounds = f"outputs = [(int8(inputs['x'] + {offset}) - {offset}) * {factor}]"
    tool = write_npu(opgrid.folder, after=f"if len(ops) == 2: {rounds}", precision="int8")
    report = opgrid.submit(save_model(opgrid.folder, graph), "-t", tool, "--no-reduce").report
    assert set(verdicts_by_op(report).values()) == {"pass"}
    assert report["models"][0]["results"]["tool@1"]["verdict"] == verdict
