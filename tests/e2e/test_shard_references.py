"""Holds the table of known faults against both references and the specification."""

import itertools
import math

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from support.cases import Sharded, agree, floats, model_from, side_by_side
from support.program import FAULT_MODELS

IMAGE = (2, 3, 6, 7)


def pool_by_specification(op, x, attributes):
    """Two spatial axes, with one kernel size, stride and dilation."""
    kernel, stride = attributes["kernel_shape"][0], attributes["strides"][0]
    dilation = attributes.get("dilations", [1])[0]
    extent = (kernel - 1) * dilation + 1
    taps = []
    for axis, size in enumerate(x.shape[2:]):
        before, after = attributes.get("pads", [0] * 4)[axis::2]
        rounding = math.ceil if attributes.get("ceil_mode") else math.floor
        places = rounding((size + before + after - extent) / stride) + 1
        places -= (places - 1) * stride >= size + before
        if "auto_pad" in attributes:
            places = math.ceil(size / stride)
            total = max(0, (places - 1) * stride + extent - size)
            before = (total + (attributes["auto_pad"] == "SAME_LOWER")) // 2
            after = total - before
        starts = range(-before, places * stride - before, stride)
        taps.append([range(at, min(at + extent, size + after), dilation) for at in starts])
    y = np.zeros((*x.shape[:2], *map(len, taps)), x.dtype)
    for (i, rows), (j, columns) in itertools.product(*map(enumerate, taps)):
        inside = [
            (r, c) for r in rows for c in columns if 0 <= r < x.shape[2] and 0 <= c < x.shape[3]
        ]
        values = np.stack([x[..., r, c] for r, c in inside])
        count = len(rows) * len(columns) if attributes.get("count_include_pad") else len(inside)
        y[..., i, j] = {
            "AveragePool": values.sum(0) / count,
            "MaxPool": values.max(0),
            "LpPool": np.linalg.norm(values, axis=0),
        }[op]
    return y


def pools(opset):
    paddings = [{}, {"pads": [1] * 4}, {"pads": [0, 1, 1, 0]}]
    paddings += [{"auto_pad": "SAME_UPPER"}, {"auto_pad": "SAME_LOWER"}]
    variants = [("AveragePool", {}), ("AveragePool", {"count_include_pad": 1}), ("MaxPool", {})]
    if opset >= 19:
        variants += [("LpPool", {})]
        variants += [(op, {**more, "dilations": [2, 2]}) for op, more in variants]
    for (op, more), kernel, stride, padding, ceil in itertools.product(
        variants, [2, 3], [1, 2], paddings, [0, 1]
    ):
        sliding = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "ceil_mode": ceil}
        yield op, [(1, 1, 6, 7)], {**sliding, **padding, **more}


def second_opinion_agrees(case):
    """None where onnx.reference gives no opinion."""
    try:
        return agree(ReferenceEvaluator(case.model).run(None, case.inputs), case.outputs)
    except Exception:
        return None


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("opset", [11, 19])
def test_pools_follow_the_specification_where_a_reference_does_not(opgrid, opset):
    nodes = list(pools(opset))
    sharded = Sharded(opgrid, side_by_side(nodes, opset))
    corrected = 0
    for (op, _, attributes), node in zip(nodes, sharded.model()["nodes"], strict=True):
        case = sharded.open(node["case"])
        right = pool_by_specification(op, case.inputs["input_0"], attributes)
        assert agree(case.outputs, [right]), (op, attributes)
        corrected += not case.reproduces()
        flagged = "second_opinion_fault" in case.entry
        assert second_opinion_agrees(case) in (None, not flagged), (op, attributes)
    assert corrected > 0


def test_a_corrected_value_flows_on(opgrid):
    sharded = Sharded(opgrid, FAULT_MODELS / "ort-averagepool-ceil-mode-wrong.onnx")
    pool = sharded.case("AveragePool")
    assert not pool.reproduces()
    assert second_opinion_agrees(pool)
    assert np.array_equal(sharded.cases("Sigmoid")[-1].inputs["input_0"], pool.outputs[0])


@pytest.mark.parametrize(("x", "expected"), [(30, [30]), (800, None)])
def test_a_function_body_is_the_reference_unless_it_overflows(opgrid, x, expected):
    model = model_from("(double[1] x) => (double[1] y) { y = Softplus(x) }", 20)
    outputs = Sharded(opgrid, model, "--value", f"x={x}").case("Softplus").outputs
    assert np.allclose(outputs[0], expected) if expected else not outputs


def test_integer_products_do_not_saturate(opgrid):
    weight = np.full((64, 16), 127, np.int8)
    model = model_from("(uint8[4,64] x) => (int32[4,16] y) { y = MatMulInteger(x, w) }", w=weight)
    case = Sharded(opgrid, model, "--value", "x=255").case("MatMulInteger")
    assert (case.outputs[0] == 255 * 127 * 64).all()


def recurrent(op, **attributes):
    gates = {"LSTM": 8, "GRU": 6}[op]
    lengths = attributes.pop("lengths", None)
    inputs = [(3, 2, 4), floats(1, gates, 4), floats(1, gates, 2), None, lengths]
    return op, inputs, {"hidden_size": 2, **attributes}, 2


def resize(scale):
    attributes = {"mode": "linear", "coordinate_transformation_mode": "pytorch_half_pixel"}
    return "Resize", [IMAGE, np.float32([]), np.float32([1, 1, scale, scale])], attributes


def convolution(op, shape, weight, *bias, **attributes):
    return op, [shape, floats(*weight), *bias], attributes


STATISTICS = [IMAGE, *[np.float32([1, 2, 3])] * 4]
SAME = {"auto_pad": "SAME_UPPER", "strides": [2, 2]}

# Each fault, then the nearest node that onnx.reference gets right.
FAULTS = [
    *[
        (11, (op, [IMAGE], attributes), (op, [(2, 3, 1, 1)], {"axis": 1}))
        for op in ["Softmax", "LogSoftmax", "Hardmax"]
        for attributes in [{}, {"axis": 1}]
    ],
    (13, *[("LRN", [(batch, 3, 2, 2)], {"size": 3, "alpha": 1.0}) for batch in [1, 3]]),
    (9, ("BatchNormalization", STATISTICS, {}), ("Relu", [IMAGE], {})),
    (6, *[("Add", [(3, 3, 3), floats(3)], {"broadcast": 1, "axis": axis}) for axis in [1, 2]]),
    (6, *[("PRelu", [(3, 3, 3), floats(slopes)], {}) for slopes in [3, 1]]),
    (13, *[convolution("Conv", (1, 1, n, n), (1, 1, 3, 3), **SAME) for n in [6, 7]]),
    (13, *[convolution("Conv", IMAGE, (1, 3, k, k), auto_pad="VALID") for k in [3, 1]]),
    (
        13,
        *[convolution("ConvTranspose", IMAGE, (3, 1, 2, 2), b, group=3) for b in [floats(3), None]],
    ),
    (13, *[("MaxPool", [IMAGE], {"kernel_shape": [2, 2], "strides": [s, s]}, 2) for s in [1, 2]]),
    (13, ("GlobalMaxPool", [(2, 3, 5)], {}), ("GlobalMaxPool", [IMAGE], {})),
    (13, *[("Gather", [(5, 4), np.zeros(count, np.int64)], {}) for count in [0, 1]]),
    (13, *[("LpNormalization", [IMAGE], {"p": p}) for p in [1, 2]]),
    (11, *[("Unsqueeze", [IMAGE], {"axes": axes}) for axes in [[3, 0], [0, 3]]]),
    (13, recurrent("LSTM", direction="reverse"), recurrent("LSTM", direction="forward")),
    (13, recurrent("LSTM", input_forget=1), recurrent("LSTM", input_forget=0)),
    (13, *[recurrent("LSTM", lengths=np.int32([3, last])) for last in [1, 3]]),
    (13, recurrent("GRU", clip=0.1), recurrent("GRU")),
    (13, *[recurrent("GRU", activations=["Sigmoid", last]) for last in ["Relu", "Tanh"]]),
    (13, resize(0.2), resize(0.5)),
    (
        13,
        ("RoiAlign", [IMAGE, np.float32([[0, 0, 3, 3]]), np.int64([0])], {}),
        ("Relu", [IMAGE], {}),
    ),
    (13, *[("Unique", [(9,)], {"sorted": is_sorted}) for is_sorted in [0, 1]]),
]


@pytest.mark.parametrize("op", ["Softplus", "LogSoftmax"])
@pytest.mark.parametrize(("largest", "is_faulty"), [(40, False), (150, True)])
def test_the_second_opinion_on_large_values(opgrid, op, largest, is_faulty):
    np.save(opgrid.folder / "x.npy", np.float32([-largest, 1, largest]))
    model = model_from(f"(float[3] x) => (float[3] y) {{ y = {op}(x) }}")
    case = Sharded(opgrid, model, "--input", "x=x.npy").case(op)
    assert second_opinion_agrees(case) is not is_faulty
    assert ("second_opinion_fault" in case.entry) == is_faulty


@pytest.mark.parametrize(("opset", "wrong", "right"), FAULTS, ids=[row[1][0] for row in FAULTS])
def test_each_fault_of_the_second_opinion_is_real_and_narrow(opgrid, opset, wrong, right):
    sharded = Sharded(opgrid, side_by_side([wrong, right], opset))
    faulty, sound = sharded.cases()
    assert second_opinion_agrees(faulty) is False
    assert faulty.entry["second_opinion_fault"] == sharded.model()["second_opinion_fault"]
    assert second_opinion_agrees(sound)
    assert "second_opinion_fault" not in sound.entry


@pytest.mark.parametrize(
    ("condition", "scanned", "is_faulty"),
    [("yes", False, False), ("yes", True, True), ('""', False, True)],
)
def test_the_second_opinion_on_a_loop(opgrid, condition, scanned, is_faulty):
    outer, names, inner = (", float[3,2,2] all", ", all", ", float[2,2] s") if scanned else [""] * 3
    graph = f"""(float[2,2] x) => (float[2,2] y{outer}) {{
      y{names} = Loop<body = b (int64 i, bool go, float[2,2] v) => (bool on, float[2,2] w{inner}) {{
        on = Identity(go)  s = Neg(v)  w = Add(v, v) }}>(trips, {condition}, x) }}"""
    case = Sharded(opgrid, model_from(graph, trips=np.int64(3), yes=True)).case("Loop")
    assert second_opinion_agrees(case) is not is_faulty
    assert ("second_opinion_fault" in case.entry) == is_faulty
