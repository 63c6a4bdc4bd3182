"""The lines are those of pnnx 20261020, MNN 3.6.1 and nncase 2.11.0."""

import pytest

from vendor_logs import mnn, nncase, pnnx
from vendor_logs.placement import Row


def test_pnnx_only_mentions_an_operator_that_it_did_not_convert():
    ignored = "ignore LSTM LSTM_0 param hidden_size=128"
    assert pnnx.not_converted(f"todo LSTM\n{ignored}\nFLOPS = 0\n") == [ignored]
    assert pnnx.not_converted("binaryop tensor0 with rank 6 is not supported yet!\n") == []


def test_the_script_of_pnnx_shows_how_to_pass_each_tensor():
    script = """
    in0 = torch.randint(10, (1, 3), dtype=torch.int)
    in1 = torch.rand(3, 5, dtype=torch.float)
            ex.input("in0", ncnn.Mat(in0.numpy(), batch_index=0).clone())
            ex.input("in1", ncnn.Mat(in1.numpy(), batch_index=233).clone())
            out.append(torch.from_numpy(out0.numpy(batch_index=1)))
"""
    assert pnnx.binding(script) == pnnx.Binding({0: "int", 1: "float"}, {0: 0, 1: 233}, {0: 1})


def test_the_refusal_of_mnn_is_read_without_its_time():
    log = (
        "[14:47:35] :47: ONNX Model opset version: 11\n"
        "[14:47:35] :220: These Op Not Support: ONNX::Hardmax \nConverted Failed!\n"
    )
    assert not mnn.converted(log)
    assert mnn.complaint(log) == "These Op Not Support: ONNX::Hardmax\nConverted Failed!"
    assert mnn.converted("outputTensors: [ y, ]\nConverted Success!\n")


def test_only_functions_in_the_listing_of_nncase_run_on_the_kpu():
    listing = """\
%main = fn(%x: f32[1,8,1,4]): // (f32[1,8,1,4]) -> f32[1,4,1,4]
{
  %func_0 = prim_wrapper(f32[1,8,1,4]): // (f32[1,8,1,4]) -> u8[1,8,1,4] {
      I.LoadImm(rd: x1, value: 16)
  }
  %0 = %func_0(%x): // u8[1,8,1,4]
  %1 = Hardmax(%0, const(i64 : -1)): // f32[1,8,1,4]
  %2 = ReduceArg(ReduceArgOp.ArgMax, DestType: i64, %1, const(i64 : 1)): // i64[1,1,1,4]
}"""
    assert nncase.layers(listing) == [
        Row("func_0", "func_0", False),
        Row("Hardmax", "Hardmax", True),
        Row("ArgMax", "ReduceArg", True),
    ]


@pytest.mark.parametrize(
    ("exception", "expected"),
    [
        ("System.NotSupportedException: Not Supported Onnx op: Det", "unsupported"),
        ("System.AggregateException: One or more errors occurred. (No service for type)", "crash"),
    ],
)
def test_nncase_aborts_whether_it_refuses_or_fails(exception, expected):
    verdict = nncase.failure(f"Unhandled exception. {exception}\n   at Nncase.BaseImporter()\n")
    assert (verdict.verdict, str(verdict)) == (expected, exception)


@pytest.mark.parametrize(
    "body",
    [
        "    %0: f32[4] = Sin(%x)",
        "  %0 = math.Sin(%x): // f32[4]",
        "  %part = fusion<cpu>(%y: f32[4]): // (f32[4]) -> f32[4]\n  %0 = %part(%x): // f32[4]",
    ],
)
def test_a_listing_of_nncase_that_is_not_understood_is_no_pass(body):
    with pytest.raises(ValueError, match="nncase's listing"):
        nncase.layers(f"%main = fn(%x: f32[4]): // (f32[4]) -> f32[4]\n{{\n{body}\n}}\n")


def test_only_a_whole_listing_of_nncase_shows_that_nothing_is_computed():
    assert nncase.layers("%main = fn(%x: f32[4]): // (f32[4]) -> f32[4]\n{\n}\n") == []
    with pytest.raises(ValueError, match="unknown form"):
        nncase.layers("")
