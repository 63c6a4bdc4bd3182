"""A user's adapters, recipes, suite and scripts work as they did with a release."""

import csv
import json

import pytest

from compatibility.session import SUITE, list_fields, load, run_session, verdicts
from support.program import Opgrid

BOTH_ADAPTERS = {
    "Relu": "pass",
    "Neg": "pass",
    "Sigmoid": "pass",
    "Abs": "fallback",
    "Split": "unsupported",
    "Tanh": "mismatch",
    "Exp": "crash",
    "Floor": "inconclusive",
}


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    """The program after the session, which checks each command's exit status."""
    opgrid = Opgrid(tmp_path_factory.mktemp("session"))
    opgrid.out = run_session(opgrid)
    return opgrid


def read_csv(file):
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.reader(text))


def changes(comparison):
    keys = ("case", "op", "model", "old", "new", "old_toolchain", "new_toolchain")
    return {
        (kind, *map(entry.get, keys))
        for kind in ("regressions", "fixes", "changed", "unjudged")
        for entry in comparison[kind]
    }


def assert_same_changes(comparison, recorded):
    assert recorded["regressions"]
    assert recorded["fixes"]
    assert changes(comparison) == changes(recorded)


@pytest.mark.parametrize("adapter", ["api@1:chip+fast", "raw@1:chip+fast"])
def test_an_old_adapter_gives_every_kind_of_answer(today, adapter):
    cases = load(today.out / "first-night.json")["cases"]
    results = [(case["op"], case["results"][adapter]) for case in cases]
    assert {(op, result["verdict"]) for op, result in results} == set(BOTH_ADAPTERS.items())
    by_op = dict(results)
    assert by_op["Relu"]["evidence"] == "simulated"
    assert [node["reason"] for node in by_op["Abs"]["on_cpu"]] == ["no kernel"]
    assert by_op["Split"]["message"] == "Split is not supported"
    assert by_op["Split"]["stage"] == by_op["Exp"]["stage"] == "compile"


def test_cases_keep_their_ids_and_verdicts(today, release):
    name = "second-night.json"
    assert verdicts(load(today.out / name)) == verdicts(load(release / name))


@pytest.mark.parametrize(
    "name", ["first-night", "second-night", "diff", "fix", "inspect", "manifest"]
)
def test_json_keeps_every_field_and_its_type(today, release, name):
    current = list_fields(today.out / f"{name}.json")
    # What was null may have a value now.
    current |= {field.rpartition(" ")[0] for field in current}
    assert not sorted(list_fields(release / f"{name}.json") - current)


def test_csv_keeps_every_column_in_its_place(today, release):
    old, new = (read_csv(folder / "second-night.csv") for folder in (release, today.out))
    assert new[0][: len(old[0])] == old[0]
    stable = ("status", "kind", "case", "op", "model", "toolchain", "verdict", "change")
    places = [old[0].index(column) for column in stable]
    old_cells, new_cells = ({tuple(row[at] for at in places) for row in t} for t in (old, new))
    assert old_cells <= new_cells


def test_an_old_report_is_a_baseline(today, release):
    baseline = ("--baseline", release / "first-night.json")
    same = today.submit(*SUITE, *baseline, status=0).report["comparison"]
    assert same["baseline"] == load(release / "first-night.json")["run"]
    assert not changes(same)

    upgraded = today.submit(*SUITE, *baseline, "-t", "api-2.yaml:chip+fast", status=1).report
    assert_same_changes(upgraded["comparison"], load(release / "diff.json"))


@pytest.mark.parametrize("newer", ["release", "today"])
def test_diff_reads_an_old_report(today, release, newer):
    second = (release if newer == "release" else today.out) / "second-night.json"
    done = today.run("diff", release / "first-night.json", second, "--json", "-", status=1)
    assert_same_changes(json.loads(done.stdout), load(release / "diff.json"))
