"""A whole model is green only if it was shown to work, and every format says what was not."""

import csv
import json
import re
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest

from support.cases import floats
from support.npu import STOPS_AT_11, save_model, write_npu
from support.tools import write_chain, write_command

DETECTOR = """(float[1, 64, 4] b, float[1, 64, 8] s) => (float[1, 64, 12] y) <float side = {320}> {
    boxes = Mul(b, side)
    scores = Sigmoid(s)
    [detections] y = Concat<axis = 2>(boxes, scores)
}"""
NOISY = """(float[1, 256] x, float[1] scale) => (float[1, 256] y) {
    noise = RandomNormalLike(x)
    scaled = Mul(noise, scale)
    y = Add(x, scaled)
}"""
ROUNDS_OUTPUTS = "outputs = [int8(y) for y in outputs]"


def whole(done):
    (result,) = done.report["models"][0]["results"].values()
    return result


def first_answer(done):
    return re.split(r"  +", done.stdout.splitlines()[1])


def test_scores_lost_beside_boxes_are_a_finding_on_any_inputs(opgrid):
    tool = write_npu(opgrid.folder, after=ROUNDS_OUTPUTS, precision="int8")
    done = opgrid.submit(save_model(opgrid.folder, DETECTOR), "-t", tool, status=1)
    result = whole(done)
    assert (result["verdict"], result["due_to"]) == ("mismatch", "precision")
    assert result["culprit"]["nodes"] == ["detections"]
    assert (result["wrong_part"]["begin"], result["wrong_part"]["end"]) == ([0, 0, 4], [1, 64, 12])
    assert result["figures"]["cosine_similarity"] > 0.999
    assert first_answer(done)[2:4] == ["no", "mismatch, due to precision"]

    fixed = opgrid.run("fix", "model.onnx", "-t", tool, "-o", "fixed.onnx", status=1)
    assert "detections" in fixed.stdout


def test_damage_that_the_concat_cannot_cause_is_not_blamed_on_it(opgrid):
    kills = "if len(ops) == 3: outputs[0][..., 0] = 0"
    tool = write_npu(opgrid.folder, after=kills, precision="int8")
    result = whole(opgrid.submit(save_model(opgrid.folder, DETECTOR), "-t", tool, status=1))
    assert result["wrong_part"]["damage"] == "dead"
    assert "due_to" not in result


def test_a_lone_score_beside_its_box_has_its_own_scale(opgrid):
    graph = """(float[1, 4] b, float[1, 8] s) => (float[1, 5] y) <float side = {320}> {
        box = Mul(b, side)
        scores = Sigmoid(s)
        best = ReduceMax<axes = [1]>(scores)
        y = Concat<axis = 1>(box, best) }"""
    tool = write_npu(
        opgrid.folder, after="if len(ops) == 4: outputs[0][0, 4] = 0", precision="float16"
    )
    done = opgrid.submit(save_model(opgrid.folder, graph), "-t", tool, "--only", "models", status=1)
    assert whole(done)["wrong_part"]["begin"] == [0, 4]


def test_other_rules_do_not_excuse_a_move_to_the_cpu(opgrid):
    model = write_chain(opgrid.folder)
    keys = {"after": "outputs = [float16(y) for y in outputs]", "precision": "float16"}
    opgrid.submit(model, "-t", write_npu(opgrid.folder, **keys), status=0)
    tool = write_npu(
        opgrid.folder, "on_cpu = [OnCpu('tanh', 'Tanh', '')] * (len(ops) > 1)", version="2", **keys
    )
    done = opgrid.submit(model, "-t", tool, "--baseline", "last", "--max-error", "9%", status=1)
    assert [advice["answer"] for advice in done.report["advice"]] == ["no"]


def test_a_diffuse_loss_is_a_finding_only_on_the_users_data(opgrid):
    graph = """(float[64, 16] x) => (float[64, 16] y) <float offset = {127}> {
        raised = Add(x, offset)
        [lower] lowered = Sub(raised, offset)
        y = MatMul(lowered, w) }"""
    rounds = """
        if len(ops) == 3:
            w = onnx.numpy_helper.to_array(model.graph.initializer[-1])
            outputs = [(int8(inputs['x'] + 127) - 127) @ w]
    """
    tool = write_npu(opgrid.folder, after=rounds, precision="int8")
    model = save_model(opgrid.folder, graph, w=floats(16, 16))
    on_noise = opgrid.submit(model, "-t", tool, status=0)
    assert first_answer(on_noise)[2:4] == ["unknown", "inconclusive"]
    assert shlex.split(re.search(r"--input .*", on_noise.stdout)[0])[:2] == [
        "--input",
        "x=sample.npy",
    ]

    np.save(opgrid.folder / "sample.npy", floats(64, 16, seed=1))
    result = whole(opgrid.submit(model, "-t", tool, "--input", "x=sample.npy", status=1))
    assert (result["due_to"], result["culprit"]["nodes"]) == ("precision", ["lower"])


def test_the_users_bound_makes_a_small_loss_a_finding(opgrid):
    graph = """(float[1, 4, 16, 16] x) => (float[1, 4, 16, 16] y) <float offset = {9}> {
        raised = Add(x, offset)
        y = Sub(raised, offset) }"""
    rounds = "if len(ops) == 2: outputs = [int8(inputs['x'] + 9) - 9]"
    tool = write_npu(opgrid.folder, after=rounds, precision="int8")
    model = save_model(opgrid.folder, graph)
    assert whole(opgrid.submit(model, "-t", tool, status=0))["verdict"] == "pass"

    strict = opgrid.submit(model, "-t", tool, "--max-error", "1%", status=1)
    assert (whole(strict)["verdict"], whole(strict)["due_to"]) == ("mismatch", "precision")
    assert "the bound is 1" in whole(strict)["message"]
    assert strict.report["max_error"] == 0.01


@pytest.mark.parametrize(
    ("scale", "after", "verdict", "checked"),
    [
        (0, "pass", "pass", "values"),
        (0, "outputs[0] *= 2", "mismatch", "values"),
        (1, "outputs[0] *= 2", "pass", "shape"),
        (1, "outputs[0] *= np.nan", "mismatch", "shape"),
    ],
)
def test_outputs_after_a_random_operator(opgrid, scale, after, verdict, checked):
    tool = write_npu(opgrid.folder, after=f"if len(ops) == 3: {after}")
    model = save_model(opgrid.folder, NOISY)
    result = whole(opgrid.submit(model, "--value", f"scale={scale}", "-t", tool, "--no-reduce"))
    assert (result["verdict"], result["checked"]) == (verdict, checked)


def test_every_format_marks_a_model_that_was_only_compiled(opgrid):
    model, tool = write_chain(opgrid.folder), write_command(opgrid.folder, "true")
    files = {
        kind: opgrid.folder / f"report.{kind}" for kind in ("csv", "html", "junit", "markdown")
    }
    flags = [word for kind, file in files.items() for word in (f"--{kind}", file)]
    done = opgrid.submit(model, "-t", tool, *flags, status=0)
    assert (whole(done)["verdict"], whole(done)["checked"]) == ("pass", "nothing")
    assert first_answer(done)[2] == "unchecked"
    assert re.search(r"Tanh +1 +pass, unchecked", done.stdout)
    assert {row["checked"] for row in csv.DictReader(files["csv"].open(encoding="utf-8-sig"))} == {
        "nothing"
    }
    assert 'class="headline doubtful"' in files["html"].read_text()
    markdown = files["markdown"].read_text()
    assert "No findings, but 1 model not shown to work" in markdown
    assert "✅" not in markdown
    skipped = ElementTree.parse(files["junit"]).find(".//testcase[@name='chain.onnx']/skipped")
    assert skipped.get("message") == "pass, unchecked"

    fixed = opgrid.run("fix", model, "-t", tool, "-o", "fixed.onnx", status=0).stdout
    assert "its numbers are unchecked" in fixed
    assert "Nothing to fix" not in fixed


@pytest.mark.parametrize(
    ("kind", "before"),
    [
        (
            "fallback",
            "on_cpu = [OnCpu('tanh', 'Tanh', 'no kernel')] if len(ops) > 1 else []",
        ),
        ("inconclusive", "if len(ops) > 1: raise InconclusiveError('no idea')"),
        ("unchecked", "if len(ops) > 1: return Accepted('compiled')"),
    ],
)
def test_fail_on_rejects_its_own_kind_and_no_other(opgrid, kind, before):
    model, tool = write_chain(opgrid.folder), write_npu(opgrid.folder, before)
    others = ",".join({"fallback", "inconclusive", "unchecked"} - {kind})
    opgrid.submit(model, "-t", tool, "--fail-on", others, status=0)
    done = opgrid.submit(
        "--fail-on", kind, model, "-t", tool, "--junit", "j.xml", "--baseline", "last", status=1
    )
    assert done.report["status"] == "failing"
    assert ElementTree.parse(opgrid.folder / "j.xml").getroot().get("failures") == "1"
    opgrid.run("report", "last", status=1)


def test_a_suite_sets_the_same_as_the_flags(opgrid):
    write_chain(opgrid.folder)
    write_command(opgrid.folder, "true")
    suite = "models: chain.onnx\ntoolchains: tool.yaml\n"
    suite += "fail_on: [unchecked]\nmax_error: 5 %\nonly: models\n"
    (opgrid.folder / "suite.yaml").write_text(suite)
    report = opgrid.submit("--suite", "suite.yaml", status=1).report
    assert (report["fail_on"], report["max_error"], report["cases"]) == (["unchecked"], 0.05, [])


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--max-error", "5", "5%"),
        ("--max-error", "-1%", "5%"),
        ("--fail-on", "crash", "unchecked"),
        ("--only", "x", "models"),
    ],
)
def test_a_wrong_value_is_refused_with_a_right_one(opgrid, flag, value, words):
    assert words in opgrid.run("submit", "a.onnx", f"{flag}={value}", status=2).stderr


def test_the_next_command_works_as_it_is_printed(opgrid):
    (opgrid.folder / "my models").mkdir()
    graph = "(float[1, n] x) => (float[1, n] y) { y = Tanh(x) }"
    model = save_model(opgrid.folder / "my models", graph, 17)
    tool = write_npu(opgrid.folder, STOPS_AT_11, opsets={"highest": 11}, highest_ir=6)
    done = opgrid.submit(model.relative_to(opgrid.folder), "-t", tool, "--shape", "x=1,7", status=1)
    assert whole(done)["verdict"] == "unsupported"
    assert whole(done)["converted"]["verdict"] == "pass"
    assert first_answer(done)[3] == "unsupported; converted: pass"

    command = shlex.split(re.search(r"opgrid (fix .*)", done.stdout)[1])
    assert "Fixed." in opgrid.run(*command, status=0).stdout
    assert "with the changes of fix: pass" in opgrid.run("log", "last", "model.onnx").stdout


def test_the_next_command_has_the_options_of_a_suites_variant(opgrid):
    save_model(opgrid.folder, "(float[1, n] x) => (float[1, n] y) { y = Tanh(x) }")
    write_npu(opgrid.folder, "if 'Tanh' in ops: raise UnsupportedError('no')")
    suite = "{toolchains: tool.yaml, models: {path: model.onnx, variants: [shape: {x: [1, 7]}]}}"
    (opgrid.folder / "suite.yaml").write_text(suite)
    done = opgrid.submit("--suite", "suite.yaml", "--no-reduce", status=1)
    command = shlex.split(re.search(r"opgrid (fix .*)", done.stdout)[1])
    assert command[1:4] == ["model.onnx", "--shape", "x=[1, 7]"]
    assert "x float32 [1, 7]" in opgrid.run(*command, status=0).stdout


def test_a_false_pass_in_the_baseline_does_not_blame_the_new_version(opgrid):
    model = save_model(opgrid.folder, DETECTOR)
    tool = write_npu(opgrid.folder, after=ROUNDS_OUTPUTS, precision="int8")
    old = opgrid.submit(model, "-t", tool).report
    # As the first release wrote it.
    del old["judging"]
    result = old["models"][0]["results"]["tool@1"]
    old["models"][0]["results"]["tool@1"] = {"verdict": "pass", "figures": result["figures"]}
    (opgrid.folder / "old.json").write_text(json.dumps(old))

    tool = write_npu(opgrid.folder, after=ROUNDS_OUTPUTS, precision="int8", version="2")
    done = opgrid.submit(model, "-t", tool, "--baseline", "old.json", status=1)
    (change,) = done.report["comparison"]["regressions"]
    assert change["rejudged"]
    assert "rejudged model.onnx (pass → mismatch)" in done.stdout
    assert "broke" not in done.stdout
    assert [advice["answer"] for advice in done.report["advice"]] == ["yes"]


SEES_ONLY_BRIGHT_THINGS = """(float[1, 64] x) => (float[1, 64] y) <float dark = {20}> {
    logits = Sub(x, dark)
    y = Sigmoid(logits)
}"""


@pytest.mark.parametrize("precision", ["float32", "float16", "int8"])
def test_a_pass_that_zeros_would_get_too_is_unchecked(opgrid, precision):
    # The control has four axes, and must pass.
    gives_zeros = "outputs = [y * (y.ndim == 4) for y in outputs]"
    tool = write_npu(opgrid.folder, after=gives_zeros, precision=precision)
    model = save_model(opgrid.folder, SEES_ONLY_BRIGHT_THINGS)
    done = opgrid.submit(model, "-t", tool, "--only", "models", status=0)
    assert first_answer(done)[2] == "unchecked"
    assert "zeros would pass too" in done.stdout


@pytest.mark.parametrize(
    ("outputs", "ending"),
    [
        ("float[1, 64] boxes, float[1, 64] scores", ""),
        ("float[1, 128] y", "y = Concat<axis = 1>(boxes, scores)"),
    ],
)
def test_right_boxes_prove_nothing_about_scores_near_zero(opgrid, outputs, ending):
    graph = f"""(float[1, 64] x) => ({outputs}) <float dark = {{20}}> {{
        boxes = Mul(x, dark)
        logits = Sub(x, dark)
        scores = Sigmoid(logits)
        {ending}
    }}"""
    model, tool = save_model(opgrid.folder, graph), write_npu(opgrid.folder)
    done = opgrid.submit(model, "-t", tool, "--fail-on", "unchecked", status=1)
    assert first_answer(done)[3].startswith("pass, but so would zeros")


def test_one_sample_that_shows_something_is_enough(opgrid):
    samples = floats(4, 1, 64)
    samples[2] += 20
    np.save(opgrid.folder / "samples.npy", samples)
    model = save_model(opgrid.folder, SEES_ONLY_BRIGHT_THINGS)
    done = opgrid.submit(
        model, "-t", write_npu(opgrid.folder), "--samples", "samples.npy", status=0
    )
    assert first_answer(done)[2] == "yes"
    assert "warnings" not in whole(done)


def test_fix_does_not_say_that_an_unchecked_model_works(opgrid):
    model, tool = save_model(opgrid.folder, SEES_ONLY_BRIGHT_THINGS), write_npu(opgrid.folder)
    done = opgrid.run("fix", model, "-t", tool, "-o", "out.onnx", "--json", "-", status=0)
    outcome = json.loads(done.stdout)
    assert (outcome["state"], outcome["works"]) == ("not_needed", False)
