"""What JSON, JUnit, CSV and Markdown say, and that names stay text in each."""

import re
import unicodedata

import pytest

from support.reports import Reports
from support.staged import StagedRun, result


def unprintable(text):
    marks = {each for each in text if unicodedata.category(each) in ("Cc", "Cf", "Cn")}
    return marks - {"\n"}


def test_json_has_each_history_and_the_worst_elements(upgrade):
    cases = {case["op"]: case for case in upgrade.json["cases"]}
    assert cases["Tanh"]["history"] == {
        "tool": {"first_bad": "tool@1.10", "newest_working": "tool@1.9"}
    }
    assert cases["Sigmoid"]["history"]["tool"]["first_fixed"] == "tool@1.10"
    nan, *others = cases["Tanh"]["results"]["tool@1.10"]["profile"]["worst"]
    assert (nan["index"], nan["actual"]) == ([1, 2], "NaN")
    assert sorted(worst["index"] for worst in others) == [[1, 0], [1, 1]]
    assert all(worst["actual"] == pytest.approx(worst["expected"] + 1) for worst in others)
    assert [advice["answer"] for advice in upgrade.json["advice"]] == ["no"]
    assert {cause["op"] for cause in upgrade.json["ranking"]["tool@1.10"]} == {"Tanh", "Neg"}


def test_without_a_baseline_every_finding_fails_in_junit(upgrade):
    failures = upgrade.tests("failure")
    assert set(failures) == {
        "tool@1.9.Sigmoid",
        "tool@1.9.Neg",
        "tool@1.10.Tanh",
        "tool@1.10.Neg",
        "tool@1.10.whole model",
    }
    assert "Sigmoid is not implemented" in failures["tool@1.9.Sigmoid"].get("message")
    assert f"opgrid repro {upgrade.json['run']} " in failures["tool@1.10.Tanh"].text
    counts = [upgrade.junit.get(name) for name in ("tests", "failures", "errors")]
    assert counts == ["11", "5", "0"]


def test_with_a_baseline_only_regressions_fail_in_junit(upgrade):
    opgrid = upgrade.opgrid
    old = opgrid.submit("chain.onnx", "--no-reduce", "-t", "1.9/tool.yaml").report["run"]
    arguments = ("submit", "chain.onnx", "--no-reduce", "-t", "1.10/tool.yaml", "--baseline", old)
    night = Reports(opgrid, *arguments, status=1, name="night")

    assert set(night.tests("failure")) == {"tool@1.10.Tanh", "tool@1.10.whole model"}
    assert set(night.tests("skipped")) == {"tool@1.10.Neg"}
    changes = {row["op"]: (row["change"], row["baseline_verdict"]) for row in night.csv}
    assert changes["Tanh"] == ("regression", "pass")
    assert changes["Sigmoid"] == ("fix", "crash")
    assert changes["Neg"] == ("", "")
    assert "2 regressions since the baseline" in night.markdown
    assert len(night.json["comparison"]["regressions"]) == 2


def test_csv_has_the_verdicts_of_the_json(upgrade):
    expected = {
        (entry.get("id", ""), entry.get("name", ""), toolchain): cell["verdict"]
        for entry in upgrade.json["cases"] + upgrade.json["models"]
        for toolchain, cell in entry["results"].items()
    }
    found = {(row["case"], row["model"], row["toolchain"]): row["verdict"] for row in upgrade.csv}
    assert found == expected
    assert len(upgrade.csv) == len(expected)
    raw = upgrade.files["--csv"].read_bytes()
    assert raw.startswith(b"\xef\xbb\xbf")
    assert raw.count(b"\r\n") == raw.count(b"\n") == len(expected) + 1


def test_markdown_names_each_change_with_its_version(upgrade):
    broke, fixed = upgrade.markdown.split("what was fixed")
    assert "| `Tanh`, 1 case | `tool@1.10` | pass → mismatch | `chain.onnx` |" in broke
    assert "| `Sigmoid`, 1 case | `tool@1.10` | crash → pass | `chain.onnx` |" in fixed
    assert "| `chain.onnx` | `tool@1.10` | ❌ no | mismatch | not finite |  | `tool@1.9` |" in broke


def test_markdown_fits_a_comment_and_says_what_it_cut(opgrid):
    run = StagedRun([f"tool{family}@{version}" for family in range(8) for version in (1, 2)])
    for number in range(30):
        name = f"{number}" + "😀`|" * 200
        results = ["pass", result("crash", message=name * 5)] * 8
        run.add_case(run.add_model(name, results), name, results)
        run.add_model(f"unusable {name}", [None] * 16, unusable=name)
    markdown = Reports.of_staged(opgrid, run, status=3).markdown
    assert len(markdown.encode()) < 65_536
    assert re.search(r"… and \d+ more", markdown)
    assert markdown.endswith("Run `0123456789ab`.\n")


@pytest.mark.parametrize("flaw", ["error", "pending", "unusable", "unjudged", "rejected"])
def test_an_incomplete_run_is_green_in_no_format(opgrid, flaw):
    run = StagedRun(
        ["tool@1"], {"pending": "running", "rejected": "rejected"}.get(flaw, "finished")
    )
    model = run.add_model("a.onnx", ["pass"])
    verdicts = {"error": "error", "pending": None, "unjudged": "inconclusive"}
    case = run.add_case(model, "Relu", [verdicts.get(flaw, "pass")])
    if flaw == "unusable":
        run.add_model("b.onnx", [None], unusable="it is truncated")
    if flaw == "rejected":
        run.report.run.failure = "no model has the input 'x'"
    if flaw == "unjudged":
        change = {"old_verdict": "VERDICT_PASS", "new_toolchain": "tool@1"}
        run.report.comparison.unjudged.add(case_id=case, op="Relu", **change)
    reports = Reports.of_staged(opgrid, run, status=2 if flaw == "rejected" else 3)

    assert reports.json["status"] == "incomplete"
    (gap,) = reports.json["gaps"]
    assert reports.tests("error")["opgrid"].text == gap
    assert ("tool@1.Relu" in reports.tests("error")) == (flaw in verdicts)
    assert not reports.tests("failure")
    assert {row["status"] for row in reports.csv} == {"incomplete"}
    assert [reports.csv[0][name] for name in ("kind", "verdict", "message")] == [
        "gap",
        "error",
        gap,
    ]
    assert reports.markdown.startswith("## ⚠️ opgrid: Incomplete")
    assert "<h1>Incomplete</h1>" in reports.files["--html"].read_text()


def test_names_stay_text(opgrid, hostile):
    reports = Reports.of_staged(opgrid, hostile, status=1)
    for flag, file in reports.files.items():
        assert not unprintable(file.read_text(encoding="utf-8-sig")), flag
    assert not unprintable(reports.done.stdout + reports.done.stderr)

    assert reports.json["cases"][0]["op"] == hostile.text
    for failure in reports.tests("failure").values():
        assert "</script><!-- <img src=x onerror='document.title=1'> ]]> &amp;" in failure.text

    assert reports.csv[1]["message"].startswith("'=1+1;'@SUM(A1) </script>")
    assert all(None not in row and None not in row.values() for row in reports.csv)
    fields = [field for row in reports.csv for field in row.values()]
    assert not [field for field in fields if re.search(r"(^|;)\s*[-=+@]", field)]

    outside_code = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", reports.markdown)
    assert "@octocat" in reports.markdown
    assert not re.search(r"[@<\[`]|http|#1", outside_code)
    for table in re.findall(r"(?m)(?:^\|.*\n)+", reports.markdown):
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1


def test_names_and_logs_cannot_drive_the_terminal(opgrid, hostile):
    with hostile.serve() as address:
        for command in (("report", "last", "--all"), ("log", "last", hostile.case)):
            done = opgrid.run(*command, "--server", address)
            assert "@octocat" in done.stdout
            assert not unprintable(done.stdout + done.stderr)
