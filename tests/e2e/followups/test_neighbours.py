"""A case that fails only because it was cut out of its model is no finding."""

import pytest

from support.npu import STOPS_AT_11, save_model, write_npu
from support.tools import results_by_op, verdicts_by_op

NO_FED_BOOLEANS = "if any(x.dtype == bool for x in inputs.values()): raise CrashError('a bool')"
SELECTION = """(float[2, 3] x) => (float[2, 3] y, float[2, 3] apart) {
    t = Tanh(x)
    larger = Greater(x, t)
    smaller = Not(larger)
    chosen = Where(smaller, x, t)
    y = Sin(chosen)
    apart = Cos(x)
}"""
# The Cos is nobody's neighbour, so this fails the whole model and nothing else.
NOT_WHOLE = "if 'Cos' in ops and len(ops) > 1: raise UnsupportedError('too much')"


def submit(opgrid, graph, *before, opset=11, whole=NOT_WHOLE, **keys):
    tool = write_npu(opgrid.folder, *before, whole, **{"context_sensitive": True, **keys})
    return opgrid.submit(save_model(opgrid.folder, graph, opset), "-t", tool, "--no-reduce").report


def failing(report):
    return {op: verdict for op, verdict in verdicts_by_op(report).items() if verdict != "pass"}


@pytest.mark.parametrize(("sensitive", "verdict"), [(True, "inconclusive"), (False, "crash")])
def test_an_edge_that_the_cut_made_is_excused_if_the_recipe_says_so(opgrid, sensitive, verdict):
    report = submit(opgrid, SELECTION, NO_FED_BOOLEANS, context_sensitive=sensitive)
    assert failing(report) == {"Not": verdict, "Where": verdict}
    assert "a bool" in results_by_op(report)["Where"]["message"]


def test_the_neighbours_are_converted_as_the_case_was(opgrid):
    report = submit(
        opgrid, SELECTION, STOPS_AT_11, NO_FED_BOOLEANS, opset=17, opsets={"highest": 11}
    )
    assert failing(report) == {"Not": "inconclusive", "Where": "inconclusive"}


def test_a_refusal_among_the_neighbours_too_stands(opgrid):
    report = submit(opgrid, SELECTION, "if 'Where' in ops: raise UnsupportedError('no Where')")
    assert failing(report) == {"Where": "unsupported"}


def test_a_case_is_excused_if_its_whole_model_works(opgrid):
    needs_all = "if 'Where' in ops and 'Cos' not in ops: raise UnsupportedError('no Where')"
    assert failing(submit(opgrid, SELECTION, needs_all, whole="pass")) == {"Where": "inconclusive"}


def test_an_operator_cannot_pass_by_being_folded_away(opgrid):
    only_its_shape = """(float[2, 3] x) => (float[2, 3] y, float[2, 3] apart) {
        r = Relu(x)
        t = Tanh(r)
        shape = Shape(t)
        y = Reshape(x, shape)
        apart = Cos(x)
    }"""
    folds_shapes = "if 'Tanh' in ops and 'Shape' not in ops: raise UnsupportedError('no Tanh')"
    assert failing(submit(opgrid, only_its_shape, folds_shapes)) == {"Tanh": "unsupported"}
