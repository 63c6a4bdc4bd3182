"""Many cases share one compile, and every verdict is that of the case alone."""

import json

import pytest

from support.cases import side_by_side
from support.nights import diff
from support.npu import NEEDS_A_CONV, STOPS_AT_11, save_model, write_npu
from support.tools import results_by_op, verdicts_by_op, write_chain, write_command

OPS = ("Abs", "Atan", "Cos", "Elu", "Erf", "Exp", "Neg", "Relu", "Selu", "Sigmoid", "Sin", "Tanh")
NOTE_COMPILE = """
    with open(os.path.dirname(__file__) + '/compiles', 'a') as file:
        print(*ops, file=file)
    culprit = next((node for node in nodes if node.op_type == 'Erf'), None)
"""


def submit(opgrid, *faults, flags=(), model=None, **keys):
    """The report, and the operators of each model that was compiled, less the controls."""
    tool = write_npu(opgrid.folder, NOTE_COMPILE, *faults, **{"pack": {"size": 16}, **keys})
    (log := opgrid.folder / "compiles").write_text("")
    model = model or write_chain(opgrid.folder, ops=OPS)
    report = opgrid.submit(model, "-t", tool, "--no-reduce", *flags).report
    return report, [line.split() for line in log.read_text().splitlines() if line != "Conv"]


def all_pass_but(**verdicts):
    return {**dict.fromkeys(OPS, "pass"), **verdicts}


def packed_ops(report):
    return {op for op, result in results_by_op(report).items() if result["via"] == "packed"}


def test_cases_share_a_compile_and_its_place_in_the_cache(opgrid):
    report, compiles = submit(opgrid)
    assert verdicts_by_op(report) == all_pass_but()
    assert packed_ops(report) == set(OPS)
    # The pack, and the whole model.
    assert compiles == [list(OPS)] * 2

    other = write_chain(opgrid.folder, "other.onnx", ops=("Softplus", "Relu"))
    report, compiles = submit(opgrid, flags=[other])
    assert sorted(compiles) == [["Softplus"], ["Softplus", "Relu"]]
    assert all(results_by_op(report)[op]["cached"] for op in OPS)


def test_an_edit_repacks_only_the_cases_that_it_changed(opgrid):
    submit(opgrid)
    # Its last four nodes have new operators or new data.
    ops = (*OPS[:8], "Softplus", *OPS[9:])
    edited = write_chain(opgrid.folder, "edited.onnx", ops=ops)
    report, compiles = submit(opgrid, model=edited)
    assert sorted(compiles) == [list(ops), sorted(ops[8:])]
    assert packed_ops(report) == set(ops)
    assert submit(opgrid, model=edited)[1] == []
    assert sorted(submit(opgrid, model=edited, flags=["--no-cache"])[1]) == [sorted(ops), list(ops)]


def test_an_old_pack_does_not_hide_what_a_run_without_the_cache_found(opgrid):
    # No fingerprint covers that file.
    fault = f"if culprit and os.path.exists('{opgrid.folder}/broken'): raise UnsupportedError('no')"
    submit(opgrid, fault)
    edited = write_chain(opgrid.folder, "edited.onnx", ops=(*OPS[:8], "Softplus", *OPS[9:]))
    submit(opgrid, fault, model=edited)
    (opgrid.folder / "broken").touch()
    submit(opgrid, fault, model=edited, flags=["--no-cache"])
    report, compiles = submit(opgrid, fault, model=edited)
    assert verdicts_by_op(report)["Erf"] == "unsupported"
    assert compiles == []


def test_a_removed_node_that_hung_the_tool_is_not_compiled_again(opgrid):
    hang = "if 'Tanh' in ops: __import__('time').sleep(60)"
    submit(opgrid, hang, model=write_chain(opgrid.folder, ops=OPS[-4:]), timeout="1s")
    edited = write_chain(opgrid.folder, "edited.onnx", ops=OPS[-4:-1])
    assert submit(opgrid, hang, model=edited, timeout="1s")[1] == [list(OPS[-4:-1])] * 2


@pytest.mark.parametrize("lost", ["packed/*", "??/*"])
def test_a_lost_record_of_packs_or_a_lost_member_costs_only_a_compile(opgrid, lost):
    submit(opgrid)
    for file in (opgrid.home / "blobs").glob(lost):
        file.write_text("damaged") if file.parent.name == "packed" else file.unlink()
    ops = (*OPS[:8], "Softplus", *OPS[9:])
    report, compiles = submit(opgrid, model=write_chain(opgrid.folder, "edited.onnx", ops=ops))
    assert set(verdicts_by_op(report).values()) == {"pass"}
    assert sorted(compiles) == [sorted(ops), list(ops)]


def test_no_pack_gives_each_case_a_compile(opgrid):
    report, compiles = submit(opgrid, flags=["--no-pack"])
    assert not packed_ops(report)
    assert len(compiles) == len(OPS) + 1


@pytest.mark.parametrize(
    ("fault", "verdict", "most_compiles"),
    [
        ("raise UnsupportedError(f'node {culprit.name} is too odd')", "unsupported", 4),
        ("raise UnsupportedError('there is no Erf here')", "unsupported", 4),
        ("raise UnsupportedError('no')", "unsupported", 11),
        ("os.abort()", "crash", 13),
        ("culprit.op_type = 'Sinh'", "mismatch", 5),
    ],
)
def test_a_finding_comes_from_the_case_alone(opgrid, fault, verdict, most_compiles):
    report, compiles = submit(opgrid, f"if culprit: {fault}")
    assert verdicts_by_op(report) == all_pass_but(Erf=verdict)
    assert results_by_op(report)["Erf"]["via"] == "alone"
    assert "branch" not in json.dumps(results_by_op(report))
    assert ["Erf"] in compiles
    assert len(compiles) <= most_compiles


@pytest.mark.parametrize(
    "fault", ["raise CrashError('too many inputs')", "culprit.op_type = 'Sinh'", "1 / 0"]
)
def test_a_fault_of_the_pack_is_no_cases(opgrid, fault):
    report, _ = submit(opgrid, f"if culprit and len(inputs) > 1: {fault}")
    assert verdicts_by_op(report) == all_pass_but()


def test_a_wrong_branch_leaves_the_others_packed(opgrid):
    model = side_by_side([(op, [(40,)], {}) for op in ("Neg", "Abs", "Relu")], 11)
    slightly_off = "outputs = [y + 0.01 * (op == 'Abs') for op, y in zip(ops, outputs)]"
    report, _ = submit(opgrid, model=save_model(opgrid.folder, model), after=slightly_off)
    assert verdicts_by_op(report) == {"Neg": "pass", "Abs": "mismatch", "Relu": "pass"}
    assert packed_ops(report) == {"Neg", "Relu"}


def test_placement_is_read_for_each_branch(opgrid):
    placed = "if culprit: on_cpu = [OnCpu(culprit.name, 'Erf', f'{culprit.name} is slow')]"
    report, compiles = submit(opgrid, placed)
    assert verdicts_by_op(report) == all_pass_but(Erf="fallback")
    assert len(compiles) == 2
    alone = results_by_op(submit(opgrid, placed, flags=["--no-pack"])[0])["Erf"]
    for key in ("message", "on_cpu", "evidence", "stage"):
        assert results_by_op(report)["Erf"][key] == alone[key]


@pytest.mark.parametrize(
    "fault",
    [
        "on_cpu = [OnCpu('layer 7', 'Erf', 'slow')]",
        "return Accepted('compiled', doubt='odd input')",
    ],
)
def test_what_cannot_be_laid_to_a_branch_splits_the_pack(opgrid, fault):
    report, _ = submit(opgrid, f"if culprit: {fault}")
    results = results_by_op(report)
    assert results.pop("Erf")["via"] == "alone"
    assert {(each["verdict"], each["evidence"]) for each in results.values()} == {
        ("pass", "simulated")
    }


def test_a_recipe_keeps_out_what_a_pack_would_hide(opgrid):
    only_alone = "if ops == ['Erf']: raise CrashError('no')"
    report, _ = submit(opgrid, only_alone, pack={"size": 4, "never": ["Erf"]})
    assert verdicts_by_op(report) == all_pass_but(Erf="crash")
    assert packed_ops(report) == set(OPS) - {"Erf"}


def test_a_pack_does_not_overrule_the_baseline(opgrid):
    only_alone = "if ops == ['Erf']: raise CrashError('no')"
    (opgrid.folder / "alone.json").write_text(
        json.dumps(submit(opgrid, only_alone, flags=["--no-pack"])[0])
    )
    report, _ = submit(opgrid, only_alone, flags=["--baseline", "alone.json"])
    assert verdicts_by_op(report) == all_pass_but(Erf="crash")
    assert not report["comparison"]["fixes"]

    submit(opgrid, only_alone, flags=["--no-cache"])
    (regression,) = diff(opgrid, "report.json", "alone.json")["regressions"]
    assert "came from a pack" in regression["caveat"]


def test_a_pack_does_not_overrule_a_culprit(opgrid):
    unless_packed = "if culprit and len(inputs) == 1: raise CrashError('no')"
    tool = write_npu(opgrid.folder, NOTE_COMPILE, unless_packed, pack={"size": 16})
    report = opgrid.submit(write_chain(opgrid.folder, ops=OPS), "-t", tool, status=1).report
    assert verdicts_by_op(report) == all_pass_but(Erf="crash")


def test_converted_and_wrapped_forms_are_packed_too(opgrid):
    placed = "if culprit: on_cpu = [OnCpu(culprit.name, 'Erf', 'slow')]"
    keys = {"opsets": {"highest": 11}, "highest_ir": 6, "context_sensitive": True}
    report, compiles = submit(opgrid, STOPS_AT_11, NEEDS_A_CONV, placed, **keys)
    assert verdicts_by_op(report) == all_pass_but(Erf="fallback")
    assert {result["via"] for result in results_by_op(report).values()} == {"wrapped"}
    assert all(result["packed"] for result in results_by_op(report).values())
    assert {result["as_written"]["message"] for result in results_by_op(report).values()} == {
        "too new"
    }
    # A pack of each form, and the whole model as written and converted.
    assert len(compiles) == 5


def test_a_refused_version_that_is_a_finding_is_the_cases_own(opgrid):
    model = save_model(
        opgrid.folder, side_by_side([(op, [(4,)], {}) for op in ("HardSwish", *OPS)], 14)
    )
    report, compiles = submit(
        opgrid, STOPS_AT_11, model=model, opsets={"highest": 11}, highest_ir=6
    )
    assert verdicts_by_op(report) == all_pass_but(HardSwish="unsupported")
    assert results_by_op(report)["HardSwish"]["via"] == "alone"
    assert ["HardSwish"] in compiles


def test_a_fallback_beside_a_conv_is_still_tried_between_convolutions(opgrid):
    nodes = [(op, [(1, 2, 3, 3)], {}) for op in ("Erf", "Relu", "Abs")]
    model = save_model(opgrid.folder, side_by_side(nodes, 11))
    picky = """
        if ops == ['Erf']: raise UnsupportedError('nothing to do', 'context')
        if culprit and 'Conv' not in ops: on_cpu = [OnCpu(culprit.name, 'Erf', 'not worth it')]
    """
    report, _ = submit(opgrid, picky, model=model, context_sensitive=True)
    erf = results_by_op(report)["Erf"]
    assert (erf["verdict"], erf["via"]) == ("pass", "wrapped")


def test_fallbacks_that_are_turned_away_together_are_wrapped(opgrid):
    picky = """
        if not {'Conv', 'Relu'} & set(ops): raise UnsupportedError('nothing to do', 'context')
        if 'Conv' not in ops:
            on_cpu = [OnCpu(n.name, n.op_type, 'slow') for n in nodes if n.op_type != 'Relu']
    """
    report, compiles = submit(opgrid, picky, context_sensitive=True)
    assert verdicts_by_op(report) == all_pass_but()
    assert packed_ops(report) == {"Relu"}
    # All, the fallbacks, their wrapped forms, and the whole model.
    assert len(compiles) == 4


def test_a_command_can_take_packs(opgrid):
    script = """grep -aoE 'Erf|Relu' "$1" | sed 's/Erf/on the CPU/; s/Relu/on the NPU/'"""
    rules = [{"match": "NPU", "verdict": "pass"}, {"match": "CPU", "verdict": "fallback"}]
    tool = write_command(opgrid.folder, script, rules=rules, pack={"size": 16})
    report = opgrid.submit(write_chain(opgrid.folder, ops=OPS), "-t", tool, status=0).report
    assert verdicts_by_op(report) == all_pass_but(Erf="fallback")
    assert len(packed_ops(report)) >= len(OPS) - 3


def test_a_pack_size_of_one_is_a_mistake(opgrid):
    tool = write_command(opgrid.folder, "true", pack={"size": 1})
    done = opgrid.run("submit", write_chain(opgrid.folder), "-t", tool, status=2)
    assert "'size' must be from 2 to 256" in done.stderr
