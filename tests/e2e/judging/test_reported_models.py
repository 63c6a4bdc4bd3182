"""Models that stand for what users have reported, on the real toolchains. Their README has more."""

import json

import pytest

from support.program import REPORT_MODELS
from support.tasks import IMAGE_TASKS, input_flags

TRAITS = json.loads((REPORT_MODELS / "expected.json").read_text())
RKNN = "rknn@2.3.2:rk3588"


class Run:
    def __init__(self, opgrid, name, *flags, toolchain=None, status):
        trait = TRAITS[f"{name}.onnx"]
        toolchain = toolchain or trait["toolchain"]
        options = [word.replace("=", f"={REPORT_MODELS}/") for word in trait["options"]]
        done = opgrid.submit(
            REPORT_MODELS / f"{name}.onnx", *options, *flags, "-t", toolchain, status=status
        )
        self.summary = " ".join(done.stdout.split())
        self.whole = done.report["models"][0]["results"][toolchain]
        self.nodes = {
            use["node"]: case["results"][toolchain]
            for case in done.report["cases"]
            for use in case["uses"]
        }


def test_an_operator_with_no_lowering_is_unsupported(opgrid):
    run = Run(opgrid, "gridsample-warp", "--no-reduce", status=1)
    assert run.whole["verdict"] == run.nodes["warp"]["verdict"] == "unsupported"
    assert "No lowering found for: warp" in run.whole["message"]


def test_a_resize_on_the_cpu_gets_an_edge(opgrid):
    result = Run(opgrid, "resize-align-corners", status=0).nodes["upsample"]
    assert result["verdict"] == "fallback"
    assert "works on the accelerator" in result["edge_search"]["edges"][0]["summary"]


def test_a_model_that_is_too_new_says_what_fix_would_reach(opgrid):
    run = Run(opgrid, "inplace-decode-scatternd", "--only", "models", status=1)
    assert (run.whole["verdict"], run.whole["converted"]["verdict"]) == ("unsupported", "fallback")
    assert "write_back" in [each["node"] for each in run.whole["converted"]["on_cpu"]]


def test_scores_beside_boxes_are_lost_at_int8(opgrid):
    whole = Run(opgrid, "boxes-and-scores-int8", "--only", "models", status=1).whole
    assert (whole["verdict"], whole["due_to"]) == ("mismatch", "precision")
    assert whole["culprit"]["nodes"] == ["detections"]


def test_a_mask_ruins_int8_and_not_float16(opgrid):
    name = "attention-mask-lowest-float"
    whole = Run(opgrid, name, "--only", "models", status=1).whole
    assert (whole["verdict"], whole["due_to"]) == ("mismatch", "precision")
    assert "mask of -3.4e+38 (the constant 'const2')" in whole["message"]
    assert (
        Run(opgrid, name, "--only", "models", toolchain=RKNN, status=0).whole["checked"] == "values"
    )


def test_an_overflow_in_the_second_of_two_twins(opgrid):
    run = Run(opgrid, "second-reducel2-fp16-overflow", status=1)
    assert run.whole["culprit"]["nodes"] == ["second_length"]
    assert run.nodes["second_length"]["verdict"] == run.whole["verdict"] == "mismatch"
    assert "'second_length' overflows" in run.whole["message"]


def test_a_faulty_fusion_is_named_with_the_tools_advice(opgrid):
    run = Run(opgrid, "one-query-attention-pool", "--only", "models", "--no-reduce", status=1)
    assert run.whole["verdict"] == "unsupported"
    assert "fuse_matmul_softmax_matmul_to_sdpa" in run.summary
    assert "disable_rules" in run.summary


def test_a_conv_without_its_kernel_shape(opgrid):
    run = Run(opgrid, "conv-without-kernel-shape", "--no-reduce", status=1)
    assert run.whole["verdict"] == "unsupported"
    assert "Conv: unsupported" in run.summary


@pytest.mark.parametrize("toolchain", [None, RKNN])
def test_a_fault_that_the_second_reference_shares_is_still_a_finding(opgrid, toolchain):
    run = Run(opgrid, "pool-kernel-larger-than-map", "--no-reduce", toolchain=toolchain, status=1)
    assert run.whole["verdict"] == run.nodes["pool"]["verdict"] == "mismatch"


def test_padding_that_runtimes_disagree_on_is_no_finding(opgrid):
    assert Run(opgrid, "same-pool-stride-over-kernel", status=0).whole["verdict"] == "pass"


def test_a_sum_that_runs_backwards(opgrid):
    run = Run(opgrid, "cumsum-negative-axis", status=1)
    assert run.whole["verdict"] == "mismatch"
    assert "1 works" in run.summary


def test_a_trained_detector_works_at_float16_and_loses_its_scores_at_int8(opgrid, npu_inputs):
    inputs = IMAGE_TASKS["yolov5n"].inputs(min((npu_inputs / "photos").glob("*.jpg")))
    flags = [
        *input_flags(opgrid.folder, inputs),
        "--only",
        "models",
        "-t",
        RKNN,
        "-t",
        f"{RKNN}+int8",
    ]
    report = opgrid.submit(npu_inputs / "yolov5n.onnx", *flags, status=1).report
    results = report["models"][0]["results"]
    assert (results[RKNN]["verdict"], results[RKNN]["checked"]) == ("pass", "values")
    ruined = results[f"{RKNN}+int8"]
    assert (ruined["verdict"], ruined["due_to"]) == ("mismatch", "precision")
    assert (ruined["wrong_part"]["damage"], ruined["wrong_part"]["begin"]) == (
        "squeezed",
        [0, 0, 4],
    )
    assert ruined["culprit"]["ops"] == ["Concat"]
