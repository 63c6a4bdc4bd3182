"""What the generator makes, as ONNX's own checker and another ONNX Runtime see it."""

import re
from collections import Counter
from pathlib import Path

import onnx
import pytest

from support.npu import write_npu
from support.program import ROOT, Opgrid
from support.reports import validate
from support.surveys import case_with, survey

RUNTIME = "onnxruntime@1.26.0"
RELEASED_IDS = Path(__file__).with_name("released_ids.txt")
CHECKS = """
with case.stage("import", Exception):
    onnx.checker.check_model(model, full_check=True)
return Accepted("compiled")
"""


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    opgrid = Opgrid(tmp_path_factory.mktemp("quick"))
    checker = write_npu(opgrid.folder, CHECKS, name="checker")
    return survey(opgrid, "-t", RUNTIME, "-t", checker, status=1).report


def test_every_standard_operator_has_cases_or_a_reason_in_the_manual(quick):
    standard = {each.name for each in onnx.defs.get_all_schemas() if each.domain == ""}
    tested = {case["op"] for case in quick["cases"] if not case["survey"].get("pattern")}
    left_out = set(quick["survey"]["left_out"])
    assert tested | left_out == standard
    assert len(tested) == quick["survey"]["operators"] >= 200
    manual = (ROOT / "docs/survey.md").read_text()
    patterns = {case["op"] for case in quick["cases"]} - tested
    assert [name for name in left_out | patterns if f"`{name}`" not in manual] == []
    assert quick["models"] == []
    validate(quick)


def test_every_case_is_valid_onnx_and_has_expected_outputs(quick):
    results = [case["results"]["checker@1"] for case in quick["cases"]]
    assert [each["message"] for each in results if each["verdict"] != "pass"] == []
    assert not any("no_reference" in case for case in quick["cases"])
    weak = {case["op"] for case in quick["cases"] if "weak" in case}
    assert weak <= {"OptionalHasElement", "SequenceLength", "Shape", "Size"}


def test_another_onnx_runtime_fails_only_where_it_is_known_to(quick):
    failing = {
        (op, limit["verdict"], *limit["when"])
        for op, support in quick["support"][RUNTIME].items()
        for limit in support["limits"]
        # Its 8-bit sums saturate on some processors.
        if "weights of" not in limit["when"]
    }
    assert failing == {
        ("AveragePool", "mismatch", "ceil_mode", "count_include_pad"),
        ("pad-then-window", "mismatch", "operator"),
        ("Conv", "unsupported", "dilation", "padding"),
        ("CausalConvWithState", "unsupported"),
        ("LinearAttention", "unsupported"),
    }
    verdicts = Counter(case["results"][RUNTIME]["verdict"] for case in quick["cases"])
    assert set(verdicts) == {"pass", "mismatch", "unsupported"}


def test_no_released_id_has_changed(quick):
    """A baseline knows a case only by its id. Add the ids of new cases to the file."""
    ids = {case["id"] for case in quick["cases"]}
    assert len(ids) == len(quick["cases"])
    assert set(RELEASED_IDS.read_text().split()) == {each[:6] for each in ids}


def test_each_choice_shows_in_the_node(quick):
    def traits(op, **choices):
        return case_with(quick, op, **choices)["traits"]

    assert traits("Softmax")["axis"] == "-1"
    assert "axis" not in traits("Softmax", defaults="left out")
    # The schema says whether a setting is an attribute or an input.
    assert traits("ReduceMean")["axes"] == traits("ReduceMean", opset="18")["input 1 value"]
    assert traits("Reshape", settings="fed")["input 1 constant"] == "no"
    assert traits("Conv", group="depthwise", width="1")["input 0 shape"] == "[1, 8, 6, 1]"
    # Opset 13 has no dilated AveragePool.
    assert traits("AveragePool", dilation="2")["opset"] == "19"
    assert traits("MaxPool", indices="yes")["outputs used"] == "[0, 1]"
    assert "producer" not in traits("Conv", producer="none")
    assert traits("conv-block")["nodes"] == "Conv, BatchNormalization, Relu"
    assert max(len(case["survey"]["choices"]) for case in quick["cases"]) == 2


def test_a_case_is_the_same_in_every_survey_that_has_it(quick, opgrid):
    full = survey(opgrid, "-t", RUNTIME, "--ops", "CumSum,focus", "--depth", "full").report
    before = {(c["id"], c["data"]) for c in quick["cases"] if c["op"] in ("CumSum", "focus")}
    assert before < {(case["id"], case["data"]) for case in full["cases"]}

    tests = [case for case in full["cases"] if "node_test" in case["survey"]]
    assert len(tests) > 5
    assert all(re.match("test_cumsum", case["survey"]["node_test"]) for case in tests)
    assert {case["traits"]["input 1 constant"] for case in tests} == {"yes"}
    assert {case["results"][RUNTIME]["verdict"] for case in tests} == {"pass"}
