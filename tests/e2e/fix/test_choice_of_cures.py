"""Which of several cures the search takes, and which it must not."""

import numpy as np

from support.cases import floats
from support.fixing import assert_same, fix, ops_of, rewrites_of
from support.npu import save_model, write_npu

QUANTISED = """(float[64] x, float[64] g) => (float[64] y) {
    q = QuantizeLinear(x, step, zero)
    d = DequantizeLinear(q, step, zero)
    shifted = Sub(g, five)
    gate = Relu(shifted)
    gated = Mul(d, gate)
    y = Add(gated, x)
}"""
NUMBERS = {"step": np.float32(1 / 128), "zero": np.uint8(128), "five": np.float32(5)}
CASTS_TO_BYTES = "[n for n in nodes if n.op_type == 'Cast' and n.attribute[0].i == 2]"


def test_a_small_cure_in_two_steps_goes_before_a_large_one(opgrid):
    graph = """(float[40, 1, 3] x) => (float[40, 2, 1, 2] y, float[2, 1, 2] h) {
        y, h = GRU <direction = "bidirectional", hidden_size = 2> (x, w, r)
    }"""
    model = save_model(opgrid.folder, graph, w=floats(2, 6, 3), r=floats(2, 6, 2))
    simple_layers = """
        for n in nodes:
            if n.op_type == "GRU" and (len(n.output) > 1 or len(n.attribute) > 1):
                raise UnsupportedError("only a plain GRU")"""
    done = fix(opgrid, model, write_npu(opgrid.folder, simple_layers), status=0)
    assert set(rewrites_of(done)) == {"only-forwards", "slice-last-state"}
    assert_same(model, done.output)

    no_layers = "if 'GRU' in ops: raise UnsupportedError('no GRU')"
    done = fix(opgrid, model, write_npu(opgrid.folder, no_layers), status=0)
    assert "unroll" in rewrites_of(done)


def test_casts_that_fail_alone_are_undone_by_their_neighbours(opgrid):
    model = save_model(opgrid.folder, QUANTISED, **NUMBERS)
    no_bytes = f"""
        if {CASTS_TO_BYTES} or "uint8" in case.input_types.values() or "QuantizeLinear" in ops:
            raise UnsupportedError("no bytes")"""
    done = fix(opgrid, model, write_npu(opgrid.folder, no_bytes), status=0)
    assert "Cast" not in ops_of(done.output)
    assert_same(model, done.output, g=np.full(64, 6, "f"))


def test_a_wrong_cast_behind_a_gate_is_not_called_fixed(opgrid):
    model = save_model(opgrid.folder, QUANTISED, **NUMBERS)
    saturating = f"""
        if "QuantizeLinear" in ops: raise UnsupportedError("no QuantizeLinear")
        for cast in {CASTS_TO_BYTES}:
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(127), "top"))
            limit = onnx.helper.make_node("Min", [cast.input[0], "top"], ["limited"])
            cast.input[0] = "limited"
            nodes.insert(list(nodes).index(cast), limit)"""
    fix(opgrid, model, write_npu(opgrid.folder, saturating), status=1)
