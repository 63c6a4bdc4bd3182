"""The lines are hb_mapper 1.24.3's own, unless marked."""

import pytest

from opgrid_adapter import SetupError
from vendor_logs import horizon
from vendor_logs.placement import Row

BUILD = """\
2026-12-25 14:36:16,673 WARNING BPU does not support int64 featuremap indices, node name:op_1
2026-12-25 14:36:19,239 INFO The main quantized node information:
=====================================================================================
Node        ON   Subgraph  Type              Cosine Similarity  Threshold  DataType
-------------------------------------------------------------------------------------
first conv  BPU  id(0)     HzSQuantizedConv  0.999992           1.95291    int8
op          CPU  --        ScatterND         0.999952           --         float
op_1        CPU  --        Gather            0.999762           1.65796    float
2026-12-25 14:36:19,240 INFO The quantized model output:
Output      Cosine Similarity  L1 Distance  L2 Distance  Chebyshev Distance
y           0.999968           0.032550     0.003320     0.106431
"""


def failed(message):
    return (
        "2026-12-25 14:31:39,024 INFO Start to compile the model with march bayes-e.\n"
        "2026-12-25 14:31:39,024 ERROR *** ERROR-OCCUR-DURING {horizon_nn.build_onnx} ***, "
        f"error message: {message}\n"
    )


def test_reads_the_node_table_with_reasons():
    assert horizon.layers(BUILD) == [
        Row("first conv", "HzSQuantizedConv", False),
        Row("op", "ScatterND", True),
        Row(
            "op_1", "Gather", True, "BPU does not support int64 featuremap indices, node name:op_1"
        ),
    ]


@pytest.mark.parametrize(
    ("message", "refused_for"),
    [
        ("The opset version of the model is 13, the maximum supported version is 11.", "version"),
        ("The ir version of the model is 10, which is greater than the maximum", "version"),
        ("There is no node can execute on BPU in this model, please make sure", "context"),
        ("HorizonRT not support these cpu operators: Hardmax", None),
        # Older releases, in the wording of the vendor's FAQ. 1.24.3 accepts these four operators.
        ("No quantifiable nodes were found, and the model is not supported", "context"),
        ("HorizonRT not support these cpu operators: Where Gather Expand ScatterND", None),
    ],
)
def test_tells_a_refusal_of_the_operator_from_one_of_its_surroundings(message, refused_for):
    verdict = horizon.failure(failed(message), f"ValueError: {message}")
    assert (verdict.verdict, verdict.refused_for) == ("unsupported", refused_for)
    assert str(verdict) == message


@pytest.mark.parametrize(
    ("exception", "expected"),
    [("KeyError: 14", "crash"), ("ModuleNotFoundError: No module named 'pydot'", "error")],
)
def test_the_log_file_shows_what_was_really_raised(exception, expected):
    verdict = horizon.failure(failed("14"), f"Traceback:\n{exception}\n\nValueError: 14")
    assert (verdict.verdict, str(verdict)) == (expected, exception)


def test_a_failed_assertion_is_a_crash():
    message = (
        "There is a Pass Error occured:\nError Node Info(name:node_0; kind:Pow).\n"
        "Error Pass(quantize_lut).\nError message:lut_quantize_util.cc:608: get_lut2layer_params: "
        "Assertion `boundary_float.size() == 8` failed."
    )
    verdict = horizon.failure(failed(message), f"ValueError: {message}")
    assert (verdict.verdict, str(verdict)) == ("crash", message)


def test_nothing_counts_that_it_says_without_its_checker():
    warning = (
        "Warning: /hbdk/lib64/libhbdk-frontend-shared.so: cannot open shared object file: "
        "No such file or directory, use rule checker instead.\n"
    )
    with pytest.raises(SetupError, match="libhbdk-frontend-shared"):
        horizon.layers(warning + BUILD)
    assert horizon.failure(warning + failed("HorizonRT not support"), "").verdict == "error"
