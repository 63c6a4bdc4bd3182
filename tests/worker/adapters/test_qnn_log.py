from vendor_logs import qnn
from vendor_logs.placement import Node, Row


def test_a_backend_that_does_not_start_is_no_fallback(recorded):
    assert "QNN_DEVICE_ERROR_INVALID_CONFIG" in str(qnn.setup_fault(recorded("qnn/unknown_chip")))
    assert qnn.setup_fault(recorded("qnn/no_float16")) is None


def test_the_compilers_code_replaces_a_reason_that_says_nothing(recorded):
    log = recorded("qnn/no_float16")
    assert "REASON : Failed to add node." in log
    assert qnn.reasons(log)["mid"].endswith("(code 3110)")


def test_the_users_log_has_warnings_and_reasons_but_no_tensors(recorded):
    shown = "\n".join(qnn.for_user(recorded("qnn/no_float16")))
    assert shown.startswith("W QNN.backendValidateOpConfig() failed")
    assert "refused mid: " in shown
    assert "dimensions" not in shown


def test_a_node_that_the_tool_made_is_not_taken_for_one_of_the_model():
    nodes = [Node("conv", "Conv", ["x"], ["2"]), Node("dense", "MatMul", ["2"], ["y"])]
    placed = [
        Row("conv_token_1", "Conv", False),
        Row("Transpose_token_4", "Transpose", True),
        Row("Gelu_2", "Gelu", True),
        Row("dense/MatMulAddFusion", "Gemm", True),
    ]
    assert [each.node for each in qnn.on_cpu(placed, nodes, set(), "")] == ["Gelu_2", "dense"]
