"""A made-up accelerator has a limit, and the survey must put exactly that into words."""

import pytest

from support.npu import write_npu
from support.surveys import (
    case_with,
    limits_of,
    on_the_cpu_if,
    picky_npu,
    refuses,
    survey,
    texts_of,
)

LARGE_KERNEL = on_the_cpu_if("max(attributes.get('kernel_shape', [1])) > 13")


def test_a_quick_survey_names_the_sizes_that_it_tested(opgrid):
    tool = picky_npu(opgrid, LARGE_KERNEL)
    report = survey(opgrid, "-t", tool, "--ops", "Conv", status=1).report
    assert "on the CPU with kernel 15 or 33; on the NPU with kernel up to 7" in texts_of(
        report, "Conv"
    )
    assert report["support"]["tool@1"]["Conv"]["probes"] == 0


def test_a_full_survey_finds_the_exact_size(opgrid):
    tool = picky_npu(opgrid, LARGE_KERNEL, refuses("x.shape[-1] > 4096"))
    report = survey(opgrid, "-t", tool, "--ops", "MaxPool", "--depth", "full", status=1).report
    texts = texts_of(report, "MaxPool")
    assert "on the CPU with kernel 14 to 33; on the NPU with kernel up to 13" in texts
    assert "refused with width 4097 to 8200; works with width up to 4096" in texts
    # The further cases are in no other column and in no baseline, so they are no rows.
    support = report["support"]["tool@1"]["MaxPool"]
    assert 0 < support["probes"] < 10
    assert support["cases"] == len(report["cases"])


@pytest.mark.parametrize(
    ("wrong_if", "text"),
    [
        (
            "attributes.get('axis', 0) < 0",
            "wrong with a negative axis (-1); works with axis 1, 0, 2 or 3",
        ),
        (
            "attributes.get('axis', 0) < 0 and x.ndim > 3",
            "wrong with a negative axis (-1) (but not with rank 3); works with axis 1, 0, 2 or 3",
        ),
        (
            "attributes.get('axis', 0) < 0 and x.ndim == 3",
            "wrong with axis -1 and with rank 3 together; works with each alone",
        ),
        (
            "attributes['axis'] in (-1, 3) and x.ndim == 4",
            "wrong with axis -1 or 3 (but not with axis -1 and with rank 3); "
            "works with axis 1, 0 or 2",
        ),
        ("x.ndim != 3", "wrong in 15 of 19 cases; works with rank 3"),
        ("x.ndim == 4", "wrong in 13 of 19 cases; works with rank 3, 2 or 5"),
        ("True", "wrong in all 19 cases"),
    ],
)
def test_a_fault_is_put_down_to_the_fewest_choices(opgrid, wrong_if, text):
    tool = picky_npu(opgrid, wrong_if=wrong_if)
    report = survey(opgrid, "-t", tool, "--ops", "Concat", status=1).report
    (limit,) = limits_of(report, "Concat")
    assert limit["text"] == text
    verdicts = {case["id"]: case["results"]["tool@1"]["verdict"] for case in report["cases"]}
    assert set(limit["cases"]) == {each for each in verdicts if verdicts[each] == "mismatch"}
    assert verdicts.get(limit.get("other_side")) == (None if wrong_if == "True" else "pass")


def test_a_wrong_result_is_not_hidden_behind_a_refused_plain_case(opgrid):
    tool = picky_npu(opgrid, refuses("x.ndim == 4"), wrong_if="x.ndim == 5")
    report = survey(opgrid, "-t", tool, "--ops", "Tanh", status=1).report
    assert texts_of(report, "Tanh") == [
        "wrong with rank 5; works with rank 3",
        "refused in 4 of 6 cases; works with rank 3",
    ]
    assert limits_of(report, "Tanh")[0]["when"] == {"rank": ["5"]}
    assert limits_of(report, "Tanh")[0]["cases"] == [case_with(report, "Tanh", rank="5")["id"]]


def test_states_and_causes_are_counted_over_operators(opgrid):
    tool = picky_npu(
        opgrid,
        refuses("op == 'Erf'", "'no Erf'"),
        refuses("op == 'Log'", "'no Log'"),
        refuses("x.ndim == 5 and op != 'Relu'", "f'{op} has too many axes: {x.shape}'"),
        on_the_cpu_if("op == 'Sin'"),
        ("op == 'Sqrt'", "raise InconclusiveError('no idea')"),
        wrong_if="(op in ('Abs', 'Neg', 'Tanh') and x.ndim == 3) or (op == 'Abs' and len(x) == 2)",
    )
    ops = "Abs,Erf,Log,Neg,Relu,Sin,Tanh,Sqrt,focus"
    done = survey(opgrid, "-t", tool, "--ops", ops, status=1)
    support = done.report["support"]["tool@1"]
    assert {op: each["state"] for op, each in support.items()} == {
        **dict.fromkeys(["Abs", "Neg", "Tanh"], "limited"),
        **dict.fromkeys(["Erf", "Log", "Sqrt"], "fails"),
        **{"Relu": "works", "focus": "works", "Sin": "cpu"},
    }
    totals = done.report["survey"]["totals"]["tool@1"]
    assert totals["operators"] == {"works": 1, "limited": 3, "cpu": 1, "fails": 3, "unknown": 0}
    # Rank 3 and Abs's batch; then rank 5 and the two missing operators.
    assert totals["causes"] == {"mismatch": 2, "crash": 0, "timeout": 0, "unsupported": 3}
    assert "Of 8 operators" in done.stdout


def test_one_message_is_one_cause_though_its_words_hold_an_operators_name(opgrid):
    tool = picky_npu(opgrid, ("op in ('And', 'Or')", "raise CrashError('an error in a command')"))
    report = survey(opgrid, "-t", tool, "--ops", "And,Or", status=1).report
    assert report["survey"]["totals"]["tool@1"]["causes"]["crash"] == 1


def test_values_that_nobody_compared_are_no_proof(opgrid):
    tool = picky_npu(opgrid, ("x.ndim == 4", "return Accepted('compiled')"), wrong_if="True")
    done = survey(opgrid, "-t", tool, "--ops", "Tanh", status=1)
    assert texts_of(done.report, "Tanh") == [
        "wrong with rank 3 or 5; accepted, but unchecked, with rank 4"
    ]
    assert "no values were compared for 1 operator that it accepts" in done.stdout


def test_cures_are_only_claimed_when_they_were_tried(opgrid):
    tool = picky_npu(
        opgrid,
        refuses("op == 'Det'"),
        refuses("op == 'Unique'"),
        wrong_if="op == 'Concat' and attributes['axis'] < 0",
    )
    flags = ["-t", tool, "--ops", "Concat,Det,Unique"]
    untried = survey(opgrid, *flags, status=1).report
    assert "cure" not in limits_of(untried, "Det")[0]
    assert limits_of(untried, "Det")[0]["rewrites"] == ["cofactors"]

    done = survey(opgrid, *flags, "--fix", status=1)
    cures = {
        op: [(limit["cure"], limit["rewrites"]) for limit in limits_of(done.report, op)]
        for op in ["Concat", "Det", "Unique"]
    }
    assert cures == {
        "Concat": [("found", ["positive-axes"])],
        "Det": [("found", ["cofactors"])],
        "Unique": [("none", [])],
    }
    assert "cured by positive-axes" in done.stdout


def test_a_survey_that_shows_nothing_has_no_green_headline(opgrid):
    tool = picky_npu(opgrid, ("op == 'Tanh'", "return Accepted('compiled')"))
    done = opgrid.run("survey", "-t", tool, "--ops", "Tanh,Erf", "--markdown", "-", status=0)
    assert done.stdout.startswith("## ⚠️ opgrid: No findings, but 1 operator not shown to work")


def survey_widths(opgrid, wrong_if, *flags, **options):
    tool = picky_npu(
        opgrid,
        ("x.dtype.name == 'bfloat16'", "raise InconclusiveError('no')"),
        on_the_cpu_if("x.ndim and x.shape[-1] > 4096"),
        wrong_if=f"x.ndim and {wrong_if}",
    )
    formats = ("--html", "s.html", "--junit", "s.xml", "--csv", "s.csv")
    return survey(
        opgrid, "-t", tool, "--ops", "Tanh", "--depth", "full", *formats, *flags, **options
    )


def test_a_fault_that_only_the_search_meets_is_a_regression_once(opgrid):
    survey_widths(opgrid, "False", name="good.json", status=0)
    last = ("--baseline", "last")
    done = survey_widths(opgrid, "2100 < x.shape[-1] <= 4096", *last, name="bad.json", status=1)
    (limit,) = done.report["comparison"]["new_limits"]
    assert limit["text"].startswith("wrong with width 2101 to 4096")
    assert 'failures="1"' in (opgrid.folder / "s.xml").read_text()
    shown = opgrid.run("diff", "good.json", "bad.json", status=1).stdout
    assert "1 regression" in shown
    assert "a new fault of Tanh" in shown

    survey_widths(opgrid, "2200 < x.shape[-1] <= 4096", "--baseline", "bad.json", status=0)
    assert 'failures="1"' not in (opgrid.folder / "s.xml").read_text()


def test_a_fault_that_only_the_search_meets_is_a_finding(opgrid):
    done = survey_widths(opgrid, "2100 < x.shape[-1] <= 4096", status=1)
    assert 'failures="1"' in (opgrid.folder / "s.xml").read_text()
    assert ",limit,,Tanh,,tool@1,mismatch," in (opgrid.folder / "s.csv").read_text()
    assert texts_of(done.report, "Tanh") == [
        "wrong with width 2101 to 4096; works with width up to 2100",
        "on the CPU with width 4097 to 33000; on the NPU with width up to 2100",
    ]
    assert limits_of(done.report, "Tanh")[0]["cases"] == []
    assert done.report["survey"]["totals"]["tool@1"]["causes"]["mismatch"] == 1
    assert "1 finding in" in done.stdout


def test_a_limit_says_which_of_its_values_needs_an_opset(opgrid):
    tool = picky_npu(opgrid, refuses("opset > 13 or attributes.get('mode') == b'reflect'"))
    assert (
        "refused with mode reflect or wrap (wrap needs opset 19); works with mode constant or edge"
        in texts_of(survey(opgrid, "-t", tool, "--ops", "Pad", status=1).report, "Pad")
    )


def test_one_negative_axis_is_not_all_and_onnxs_tests_add_no_cause(opgrid):
    tool = picky_npu(opgrid, wrong_if="attributes.get('axis') == -2")
    flags = ("--ops", "LayerNormalization", "--depth", "full")
    report = survey(opgrid, "-t", tool, *flags, status=1).report
    texts = texts_of(report, "LayerNormalization")
    assert any(text.startswith("wrong with axis -2; works with axis -1") for text in texts)
    assert any(text.startswith("wrong in ONNX's") for text in texts)
    assert report["survey"]["totals"]["tool@1"]["causes"]["mismatch"] == 1


def test_a_limit_names_the_opset_that_its_choice_needs(opgrid):
    tool = picky_npu(opgrid, refuses("opset > 13"))
    assert "refused with dilation 2 (which needs opset 19); works with dilation 1" in texts_of(
        survey(opgrid, "-t", tool, "--ops", "AveragePool", status=1).report, "AveragePool"
    )


def test_an_operator_whose_cases_did_not_all_run_is_not_said_to_work(opgrid):
    tool = picky_npu(opgrid, ("x.ndim == 5", "raise ImportError('ours')"))
    support = survey(opgrid, "-t", tool, "--ops", "Tanh", status=3).report["support"]["tool@1"]
    assert (support["Tanh"]["passed"], support["Tanh"]["state"]) == (5, "unknown")


@pytest.mark.parametrize(("condition", "status"), [("len(x) == 2", 0), ("x.shape[-1] > 999", 3)])
def test_only_a_tiny_case_without_memory_leaves_the_survey_complete(opgrid, condition, status):
    tool = picky_npu(opgrid, (condition, "raise SetupError('bad_alloc')"))
    done = survey(opgrid, "-t", tool, "--ops", "InstanceNormalization", status=status)
    support = done.report["support"]["tool@1"]["InstanceNormalization"]
    assert (support["state"], support["limits"]) == ("unknown", [])


def test_rounding_between_a_patterns_nodes_is_no_finding(opgrid):
    # It computes each node alone, and passes its output on in 8 bits.
    node_by_node = """
        from onnx.reference import ReferenceEvaluator
        values = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
        values.update(inputs)
        for node in nodes:
            (output,) = ReferenceEvaluator(node).run(None, values)
            values[node.output[0]] = int8(output)
        return Accepted("simulated", {name: values[name] for name in case.output_types})
    """
    tool = write_npu(opgrid.folder, node_by_node, precision="int8")
    report = survey(opgrid, "-t", tool, "--ops", "self-attention").report
    masked = case_with(report, "self-attention", mask="added")["results"]["tool@1"]
    assert masked["message"].startswith("rounding to int8 explains the difference")
