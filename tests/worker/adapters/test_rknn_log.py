"""The lines are rknn-toolkit2 2.3.2's and 2.5.0's own, with narrower columns, unless marked."""

import pytest

from vendor_logs import rknn
from vendor_logs.placement import Row


def native(text, level="D"):
    return "".join(f"{level} RKNN: [14:27:58.069] {line} \n" for line in text.strip().splitlines())


TOO_LARGE = (
    "Transpose will fallback to CPU, because input shape has exceeded the max limit, "
    "height(8) * width(1936) = 15488, required product no larger than 8192!"
)
BUILD = (
    native(TOO_LARGE, "W")
    + native("Unkown op target: 0", "E")
    + native(r"""
        Network Layer Information Table
ID OpType         DataType Target InputShape          OutputShape Cycles   RW(KB) FullName
0  InputOperator  FLOAT16  CPU    \                   (1,3,4,4)   0/0/0    0      InputOperator:x:0
1  Conv           FLOAT16  NPU    (1,3,4,4),(3,3,1,1) (1,3,4,4)   17/32/32 0
2  Sin            FLOAT16  CPU    (1,3,4,4)           (1,3,4,4)   0/0/0    0      Sin:/b/Sin 2
3  Transpose      FLOAT16  CPU    (1,3,4,4)           (1,4,4,3)   0/0/0    0      Transpose:t
4  LSTM           FLOAT16  NPU    (1,1,257),...       (1,128),... 0/0/0    269    LSTM:op
5  OutputOperator FLOAT16  CPU    (1,3,4,4)           \           0/0/0    0      OutputOperator:y
        Feature Tensor Information Table
3  LSTM           x0       NPU    UNDEFINED (1,1,257) (1,1,257) | 0x00000000 0x00000210
""")
)


def raised(last_frame, exception):
    return (
        "Traceback (most recent call last):\n"
        '  File "rknn/api/rknn_base.py", line 1555, in rknn.api.rknn_base.RKNNBase.load_onnx\n'
        f'  File "rknn/api/x.py", line 95, in rknn.api.{last_frame}\n{exception}\n'
    )


def test_reads_the_layer_table_with_reasons():
    assert rknn.layers(BUILD) == [
        Row("/b/Sin 2", "Sin", True),
        Row("t", "Transpose", True, TOO_LARGE),
        Row("op", "LSTM", False),
    ]
    assert rknn.boundary(BUILD) == ({"x:0"}, {"y"})
    assert rknn.complaints(BUILD) == []


@pytest.mark.parametrize(
    ("level", "line"),
    [
        ("E", "REGTASK: The bit width of field value exceeds the limit, target: v2"),
        ("E", "Not Support Dtype: 2. please check precision!"),
        # From the strings of the compiler, which no model here made it print.
        ("W", "No lowering found for: /Einsum, node type = Einsum"),
    ],
)
def test_a_build_that_finishes_may_still_have_given_up(level, line):
    assert rknn.complaints(native(line, level) * 2 + BUILD) == [line]


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        (
            "Unsupport onnx opset 20, need <= 19!",
            {"verdict": "unsupported", "refused_for": "version"},
        ),
        ("The input 0 of NonZero('op') need to be constant!", {"verdict": "unsupported"}),
        ("All outputs ['y'] of model are constants", {"verdict": "inconclusive"}),
    ],
)
def test_what_the_toolkit_raises_through_its_logger_is_meant(message, answer):
    verdict = rknn.failure(raised("rknn_log.RKNNLog.e", f"ValueError: {message}"))
    assert (verdict.answer(), str(verdict)) == (answer, message)


def test_any_other_exception_is_a_crash():
    verdict = rknn.failure(raised("simulator.Simulator._get_inputs", "IndexError: out of range"))
    assert (verdict.verdict, str(verdict)) == ("crash", "IndexError: out of range")


def test_a_crash_in_a_fusion_comes_with_the_advice_of_the_toolkit():
    advice = "You can add disable_rules=['fuse_pad_into_avgpool'] in rknn.config()"
    exception = "ValueError: assignment destination is read-only"
    verdict = rknn.failure(raised("rules.conv._p_fuse_pad_into_conv", exception), f"W {advice}\n")
    assert (verdict.verdict, str(verdict)) == ("crash", f"{exception}\n{advice}")


def test_a_missing_package_is_not_held_against_the_toolkit():
    report = raised("session.Session", "ModuleNotFoundError: No module named 'scipy'")
    assert rknn.failure(report).verdict == "error"


def test_an_abort_for_having_nothing_to_quantise_asks_for_context():
    log = native("Can not find quantize information!, try to change request type to float16", "E")
    assert rknn.death(log, "SIGABRT").refused_for == "context"
    assert rknn.death(BUILD, "SIGABRT").verdict == "crash"
