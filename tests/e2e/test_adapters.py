"""Long-lived adapters: what the worker believes, and what it checks again."""

import pytest

from support.tools import (
    only,
    processes_of,
    results_by_op,
    verdicts_by_op,
    write_adapter,
    write_chain,
    write_recipe,
)


def submit(opgrid, twist, status, **keys):
    tool = write_adapter(opgrid.folder, twist, **keys)
    options = ("--jobs", "1", "--no-reduce")
    return opgrid.submit(write_chain(opgrid.folder), "-t", tool, *options, status=status)


def count_starts(opgrid):
    return len((opgrid.folder / "starts").read_text().split())


def test_one_process_serves_every_case(opgrid):
    done = submit(opgrid, "print('opgrid: {\"verdict\": \"crash\"}', end='')", 0)

    assert count_starts(opgrid) == 1
    for result in results_by_op(done.report).values():
        assert (result["verdict"], result["stage"]) == ("pass", "compare")
        assert result["evidence"] == "executed"


@pytest.mark.parametrize(("is_contained", "starts"), [(False, 5), (True, 2)])
def test_a_second_adapter_confirms_again_only_if_it_keeps_its_cases_apart(
    opgrid, is_contained, starts
):
    twist = f"self.forks_for_each_case = {is_contained}\nif 'Conv' not in op: y = y + 1"
    flags = ["-t", write_adapter(opgrid.folder, twist), "--jobs", "1", "--no-reduce"]
    report = opgrid.submit(
        write_chain(opgrid.folder, ops=["Relu", "Tanh", "Neg"]), *flags, status=1
    ).report
    assert set(verdicts_by_op(report).values()) == {"mismatch"}
    assert len((opgrid.folder / "starts").read_text().split()) == starts


def test_what_a_kept_second_adapter_does_not_repeat_is_flaky(opgrid):
    twist = """
        self.forks_for_each_case = True
        is_kept_second = len(self.seen) > 1 and "Conv" not in self.seen
        if op != "Conv" and not is_kept_second: y = y + 1
    """
    flags = ["-t", write_adapter(opgrid.folder, twist), "--jobs", "1", "--no-reduce"]
    report = opgrid.submit(
        write_chain(opgrid.folder, ops=["Relu", "Tanh"]), *flags, status=1
    ).report
    results = [case["results"]["tool@1"] for case in report["cases"]]
    assert [(each["verdict"], each["flaky"]) for each in results] == [("mismatch", True)] * 2


@pytest.mark.parametrize(("is_contained", "starts"), [(False, 3), (True, 2)])
def test_a_crash_is_confirmed_afresh_and_only_a_contained_one_spares_the_adapter(
    opgrid, is_contained, starts
):
    twist = f"self.forks_for_each_case = {is_contained}\nif op == 'Tanh': raise CrashError('died')"
    assert verdicts_by_op(submit(opgrid, twist, 1).report) == only("Tanh", "crash")
    assert count_starts(opgrid) == starts


def test_a_mismatch_is_confirmed_afresh_and_by_the_second_reference(opgrid):
    done = submit(opgrid, "if op == 'Tanh': y = y + 0.01", 1)

    assert verdicts_by_op(done.report) == only("Tanh", "mismatch")
    result = results_by_op(done.report)["Tanh"]
    assert (result["flaky"], result["second_opinion"]) == (False, "confirmed")
    assert result["figures"]["largest_error"] == pytest.approx(0.01, rel=1e-3)
    assert count_starts(opgrid) == 2


@pytest.mark.parametrize(
    ("twist", "verdict", "message"),
    [
        ("raise ValueError('no Tanh here')", "unsupported", "no Tanh here"),
        ("None.layer", "crash", "AttributeError"),
        ("print('heap is corrupt', flush=True); os.abort()", "crash", "SIGABRT after: heap is"),
        ("os._exit(0)", "crash", "exited with status 0"),
        ("time.sleep(600)", "timeout", "no answer within 3s"),
        ("raise InconclusiveError('no such type')", "inconclusive", "no such type"),
        ("y = -y; extras = {'doubt': 'axes may be swapped'}", "inconclusive", "may be swapped"),
        ("extras = {'on_cpu': [OnCpu('n', op, 'too wide')]}", "fallback", "Tanh: too wide"),
        ("y = y + 1; extras = {'on_cpu': [OnCpu('n', op, '')]}", "mismatch", "6 of 6 values"),
        ("name = 'another'", "error", "left out output"),
    ],
)
def test_trouble_costs_one_case(opgrid, twist, verdict, message):
    status = {"inconclusive": 0, "fallback": 0, "error": 3}.get(verdict, 1)
    # A whole model that works would outrank the refusal of its case.
    condition = "'Tanh' in op" if verdict == "unsupported" else "op == 'Tanh'"
    done = submit(opgrid, f"if {condition}: {twist}", status, timeout="3s")

    assert verdicts_by_op(done.report) == only("Tanh", verdict)
    result = results_by_op(done.report)["Tanh"]
    assert message in result["message"]
    if verdict in ("unsupported", "crash", "timeout"):
        assert result["stage"] == "run"
    assert not processes_of(opgrid.home)


def test_refusals_from_a_process_that_went_bad_are_not_believed(opgrid):
    done = submit(opgrid, "if 'Tanh' in self.seen or '+' in op: raise ValueError('bad state')", 1)
    assert verdicts_by_op(done.report) == only("Tanh", "unsupported")


def test_wrong_outputs_from_a_process_that_went_bad_are_not_believed(opgrid):
    submit(opgrid, "if 'Relu' in self.seen[:-1]: y = y + 1", 0)


def test_an_adapter_that_computes_wrongly_gets_no_work(opgrid):
    done = submit(opgrid, "y = y.swapaxes(-1, -2)", 3)
    assert "failed its control" in done.stderr
    assert "shape is [1, 4, 10, 8]" in done.stderr


def test_an_adapter_that_cannot_start_says_why(opgrid):
    tool = write_recipe(opgrid.folder, adapter=["sh", "-c", "echo 'libGL.so.1 is missing'; exit 1"])
    done = opgrid.submit(write_chain(opgrid.folder), "-t", tool, status=3)
    assert "libGL.so.1 is missing" in done.stderr


def test_a_measure_with_an_odd_name_is_an_error_that_names_it(opgrid):
    done = submit(opgrid, "if op == 'Tanh': extras = {'measures': {'=Time (ms)': 1}}", 3)

    assert verdicts_by_op(done.report) == only("Tanh", "error")
    assert "'=Time (ms)' needs a name of" in results_by_op(done.report)["Tanh"]["message"]


def test_a_mismatch_says_where_its_numbers_are_from(opgrid):
    tool = write_adapter(opgrid.folder, "if op == 'Tanh': y = y + 1", numbers_from="a converter")
    results = results_by_op(opgrid.submit(write_chain(opgrid.folder), "-t", tool, status=1).report)
    assert results["Tanh"]["warnings"] == ["the numbers are from a converter"]
    assert "warnings" not in results["Relu"]
