"""A survey is an ordinary run."""

import csv
import json

import pytest

from support.fixing import fix, rewrites_of
from support.npu import save_model
from support.surveys import case_with, picky_npu, refuses, survey, texts_of
from support.tools import write_chain

NO_VOLUMES = refuses("x.ndim == 5")
LIMIT = "refused with rank 5; works with rank 4 or 3"


def test_a_second_survey_comes_from_the_cache(opgrid):
    flags = ["-t", picky_npu(opgrid), "--ops", "Tanh,Add"]
    survey(opgrid, *flags, status=0)
    again = survey(opgrid, *flags, status=0).report
    assert {case["results"]["tool@1"]["cached"] for case in again["cases"]} == {True}
    assert "survey of Add, Tanh" in opgrid.run("runs", status=0).stdout


def test_packs_give_the_same_limits(opgrid):
    tool = picky_npu(opgrid, refuses("any(v.ndim == 5 for v in inputs.values())"), pack={"size": 8})
    packed = survey(opgrid, "-t", tool, "--ops", "Tanh,Sin,Cos,Erf", status=1).report
    assert any(case["results"]["tool@1"].get("packed") for case in packed["cases"])
    assert [texts_of(packed, op) for op in ["Tanh", "Sin", "Cos", "Erf"]] == [[LIMIT]] * 4


def test_every_format_has_the_limit(opgrid):
    tool = picky_npu(opgrid, wrong_if="x.ndim == 5")
    files = ["--csv", "s.csv", "--junit", "s.xml", "--markdown", "s.md"]
    done = survey(opgrid, "-t", tool, "--ops", "Tanh", *files, status=1)
    limit = LIMIT.replace("refused", "wrong")
    assert limit in done.stdout
    assert f"limit: {limit}" in (opgrid.folder / "s.xml").read_text()
    markdown = (opgrid.folder / "s.md").read_text()
    assert limit in markdown
    assert "6 cases of 1 operator, on 1 toolchain" in markdown
    with open(opgrid.folder / "s.csv", encoding="utf-8-sig") as file:
        (row,) = [row for row in csv.DictReader(file) if row["verdict"] == "mismatch"]
    assert (row["edge"], row["nodes"]) == (limit, "survey: rank 5")
    assert (
        case_with(done.report, "Tanh", rank="5")["results"]["tool@1"]["second_opinion"]
        == "confirmed"
    )


@pytest.mark.parametrize("op", ["Tanh", "mask"])
def test_a_finding_has_a_log_and_a_reproducer(opgrid, op):
    tool = picky_npu(opgrid, refuses("True", "'not today'"))
    case = case_with(survey(opgrid, "-t", tool, "--ops", op, status=1).report, op)["id"]
    assert "not today" in opgrid.run("log", "last", case[:8], status=0).stdout
    opgrid.run("repro", "last", case[:8], "-o", "bug", status=0)
    assert (opgrid.folder / "bug/model.onnx").exists()


def test_a_suite_watches_a_toolchain_with_no_model(opgrid):
    suite = opgrid.folder / "nightly.yaml"
    suite.write_text("survey: {ops: [Tanh, Erf]}\ntoolchains: tool.yaml\n")

    def night(status):
        return opgrid.submit("--suite", suite, "--baseline", "last", status=status)

    picky_npu(opgrid, refuses("op == 'Erf'"))
    night(1)
    (opgrid.folder / "report.json").rename(opgrid.folder / "first.json")
    night(0)
    picky_npu(opgrid, refuses("op == 'Erf'"), NO_VOLUMES)
    worse = night(1)
    (regression,) = worse.report["comparison"]["regressions"]
    assert regression["case"] == case_with(worse.report, "Tanh", rank="5")["id"]
    assert LIMIT in worse.stdout
    assert "model" not in worse.stdout
    assert LIMIT in opgrid.run("diff", "first.json", "report.json", status=1).stdout

    # The toolchain has not changed, so what a wider survey finds is no regression.
    suite.write_text("survey: {ops: 'Tanh, Erf, Sin'}\ntoolchains: tool.yaml\n")
    wider = night(0)
    assert "1 finding could not be judged in the baseline" in wider.stdout


def test_a_quick_survey_hides_no_regression_of_a_full_one(opgrid):
    flags, full = ("--ops", "Tanh", "-t", "tool.yaml"), ("--depth", "full")
    unread = ("x.dtype.name == 'bfloat16'", "raise InconclusiveError('no')")
    picky_npu(opgrid, unread)
    survey(opgrid, *flags, *full, status=0)
    survey(opgrid, *flags, name="quick.json", status=0)
    picky_npu(opgrid, unread, wrong_if="x.ndim == 2", version="2")
    survey(opgrid, *flags, *full, "--baseline", "last", status=1)
    assert "tool@2: unknown for" in opgrid.run("diff", "quick.json", "survey.json").stdout


def test_a_baseline_of_other_operators_excuses_nothing(opgrid):
    tool = picky_npu(opgrid, NO_VOLUMES)
    survey(opgrid, "-t", tool, "--ops", "Erf", name="other.json", status=1)
    survey(opgrid, "-t", tool, "--ops", "Tanh", "--baseline", "other.json", status=1)


def test_the_flags_of_submit_apply_to_a_suites_survey_or_are_refused(opgrid):
    picky_npu(opgrid)
    (opgrid.folder / "s.yaml").write_text("survey: {ops: Tanh}\ntoolchains: tool.yaml\n")
    assert opgrid.submit("--suite", "s.yaml", "--fix", status=0).report["survey"]["fix"]
    for flags in [["--only", "models"], ["--shape", "x=1,2"]]:
        assert "the suite has none" in opgrid.submit("--suite", "s.yaml", *flags, status=2).stderr
    model = write_chain(opgrid.folder)
    assert opgrid.submit(model, "--suite", "s.yaml", "--only", "models").report["cases"] == []


def test_a_suite_may_hold_models_too(opgrid):
    picky_npu(opgrid, NO_VOLUMES)
    write_chain(opgrid.folder)
    suite = opgrid.folder / "both.yaml"
    suite.write_text("models: chain.onnx\nsurvey: {ops: Tanh}\ntoolchains: tool.yaml\n")
    done = opgrid.submit("--suite", suite, status=1)
    assert done.report["models"][0]["results"]["tool@1"]["verdict"] == "pass"
    assert done.report["support"]["tool@1"]["Tanh"]["cases"] == 6
    assert "4 cases from 4 nodes" in done.stdout
    assert LIMIT in done.stdout


def test_a_survey_and_a_run_of_models_are_not_each_others_last_run(opgrid):
    tool = picky_npu(opgrid, refuses("op == 'Tanh'"))
    flags = ["-t", tool, "--baseline", "last"]
    first = survey(opgrid, *flags, "--ops", "Tanh", status=1).report
    assert "comparison" not in opgrid.submit(write_chain(opgrid.folder), *flags).report
    again = survey(opgrid, *flags, "--ops", "tanh", status=0).report
    assert again["comparison"]["baseline"] == first["run"]


def test_a_farm_runs_a_full_survey(opgrid, farm):
    farm.start_coordinator()
    farm.start_worker(
        "-t",
        picky_npu(opgrid, refuses("x.ndim > 1 and x.shape[-1] > 100")),
        until="tool@1 is ready",
    )
    flags = ["--ops", "Tanh", "--depth", "full", "--server", farm.address]
    report = survey(opgrid, "-t", "tool@1", *flags, status=1).report
    assert "refused with width 101 to 33000; works with width up to 100" in texts_of(report, "Tanh")
    assert any("node_test" in case["survey"] for case in report["cases"])


@pytest.mark.parametrize("ops", ["tanh,ERF", " Erf, Tanh,", "Erf Tanh Erf"])
def test_operators_may_be_typed_loosely(opgrid, ops):
    report = survey(opgrid, "-t", picky_npu(opgrid), "--ops", ops, status=0).report
    assert list(report["support"]["tool@1"]) == ["Erf", "Tanh"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--ops", "Tanh,Sofmax"], "the nearest name is Softmax"),
        (["--ops", ""], "it names no operator"),
        (["--ops", "ImageDecoder"], "ImageDecoder has no case"),
        (["--depth", "deep"], "'deep' is not quick or full"),
        (["model.onnx"], "model.onnx"),
    ],
)
def test_a_wrong_request_is_refused(opgrid, flags, words):
    assert words in opgrid.run("survey", "-t", picky_npu(opgrid), *flags, status=2).stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("survey: yes", "not quick or full"),
        ("survey: {ops: []}", "there are none"),
        ("survey: {op: Abs}", "ops"),
    ],
)
def test_a_wrong_survey_in_a_suite_is_refused_with_its_line(opgrid, text, words):
    (opgrid.folder / "s.yaml").write_text(f"toolchains: opencv\n{text}\n")
    message = opgrid.run("submit", "--suite", "s.yaml", status=2).stderr
    assert "s.yaml:2" in message
    assert words in message


@pytest.mark.parametrize("named", ["last", "survey.json"])
def test_fix_tries_first_what_a_survey_favours(opgrid, named):
    lacking = (
        "{'Softsign', 'Abs', 'Div', 'Mean'} & set(ops) or (op == 'Sum' and len(node.input) > 1)"
    )
    tool = picky_npu(opgrid, refuses(lacking))
    survey(opgrid, "-t", tool, "--ops", "Mean", "--fix", status=1)
    model = save_model(
        opgrid.folder, "(float[2, 8] a, float[2, 8] b) => (float[2, 8] y) { y = Mean(a, b) }", 13
    )
    plain = fix(opgrid, model, tool, status=0)
    guided = fix(opgrid, model, tool, "--survey", named, status=0)
    assert rewrites_of(guided) == rewrites_of(plain)
    assert guided.report["jobs"] < plain.report["jobs"]


def test_fix_refuses_what_is_no_survey_of_its_toolchain(opgrid):
    tool = picky_npu(opgrid)
    model = write_chain(opgrid.folder)
    flags = ["fix", model, "-t", tool, "-o", "out.onnx", "--survey"]
    opgrid.submit(model, "-t", tool, status=0)
    assert "there is no finished survey of tool yet" in opgrid.run(*flags, "last", status=2).stderr
    assert "is no survey of tool" in opgrid.run(*flags, "report.json", status=2).stderr
    run = json.loads((opgrid.folder / "report.json").read_text())["run"]
    assert "is no survey of tool" in opgrid.run(*flags, run, status=2).stderr
