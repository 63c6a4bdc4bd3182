import json

import pytest

from support.nights import bare_report, diff, subjects

OLD = bare_report(
    {
        "Conv": {"t@4.6": "pass"},
        "Gemm": {"t@4.6": "unsupported"},
        "Tile": {"t@4.6": "unsupported"},
        "Gone": {"t@4.6": "pass"},
    },
    {"größe.onnx": {"t@4.6": "pass"}},
)
NEW = bare_report(
    {
        "Conv": {"t@4.10": "mismatch"},
        "Gemm": {"t@4.10": "pass"},
        "Tile": {"t@4.10": "mismatch"},
        "Pad": {"t@4.10": "crash"},
    },
    {"größe.onnx": {"t@4.10": "fallback"}},
)


def save(opgrid, **reports):
    for name, report in reports.items():
        (opgrid.folder / f"{name}.json").write_text(json.dumps(report))


def test_the_lists_keep_the_contract(opgrid):
    save(opgrid, old=OLD, new={**NEW, "a later field": [1]})
    done = opgrid.run("diff", "old.json", "new.json", "--json", "out.json", status=1)
    changes = json.loads((opgrid.folder / "out.json").read_text())

    pair = {"old_toolchain": "t@4.6", "new_toolchain": "t@4.10"}
    assert changes["regressions"] == [
        {"case": "Conv", "op": "Conv", "old": "pass", "new": "mismatch", **pair},
        {"case": "Pad", "op": "Pad", "old": None, "new": "crash", **pair},
        {"model": "größe.onnx", "old": "pass", "new": "fallback", **pair},
    ]
    assert (subjects(changes["fixes"]), subjects(changes["changed"])) == (["Gemm"], ["Tile"])
    assert "Upgrade from t@4.6 to t@4.10: not if you ship größe.onnx" in done.stdout
    opgrid.run("diff", "new.json", "new.json", status=0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_report_saved_on_windows_means_the_same(opgrid, encoding):
    save(opgrid, old=OLD, new=NEW)
    text = json.dumps(OLD, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    (opgrid.folder / "saved.json").write_bytes(f"\ufeff{text}".encode(encoding))
    assert diff(opgrid, "saved.json", "new.json") == diff(opgrid, "old.json", "new.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        (json.dumps(OLD)[:-30], "cut short"),
        ("Operator  Cases", "not JSON"),
        ("[]", "not a report"),
        (json.dumps({"format": 1, "cases": [], "models": []}), "it is a manifest"),
        (json.dumps({"regressions": []}), "it is a comparison"),
        (json.dumps({**OLD, "format": 2}), "format 2"),
        (json.dumps({**OLD, "state": "cancelled"}), "it is cancelled"),
        (json.dumps({**OLD, "toolchains": []}), "t@4.6 is not among"),
        (json.dumps({**OLD, "cases": OLD["cases"] * 2}), "case Conv: it is listed twice"),
        (json.dumps(bare_report({"Conv": {"t@1": "fine"}})), "case Conv: 'fine' is not a verdict"),
    ],
    ids=range(11),
)
def test_what_is_no_baseline_is_refused_with_its_cause(opgrid, text, cause):
    save(opgrid, new=NEW)
    (opgrid.folder / "bad.json").write_text(text)
    stderr = opgrid.run("diff", "bad.json", "new.json", status=2).stderr
    assert stderr.startswith("opgrid: bad.json: ")
    assert cause in stderr


def test_an_incomplete_report_outranks_its_regressions(opgrid):
    doubtful = bare_report({"Conv": {"t@4.6": "inconclusive"}, "Pad": {"t@4.6": "crash"}})
    save(opgrid, old=OLD, doubtful=doubtful, running={**OLD, "state": "running"})
    assert subjects(diff(opgrid, "old.json", "doubtful.json", status=3)["unjudged"]) == ["Conv"]
    assert "not finished" in opgrid.run("diff", "old.json", "running.json", status=3).stderr


def test_versions_within_one_report_go_by_number(opgrid):
    verdicts = {"t@4.10.0": "crash", "t@4.6.0": "crash", "t@4.9.0": "pass", "other@1": "error"}
    save(opgrid, all=bare_report({"Conv": verdicts}), one=OLD)

    def pairing(*flags, status):
        (only,) = diff(opgrid, "all.json", *flags, status=status)["pairings"]
        return only["old_toolchain"], only["new_toolchain"]

    assert pairing(status=1) == ("t@4.9.0", "t@4.10.0")
    assert pairing("--from", "4.6", status=0) == ("t@4.6.0", "t@4.10.0")
    assert pairing("--to", "t@4.9.0", status=0) == ("t@4.6.0", "t@4.9.0")
    assert pairing("--from", "4.9.0", "--to", "other@1", status=3) == ("t@4.9.0", "other@1")
    assert "it has t@4.10.0, " in opgrid.run("diff", "all.json", "--to", "4.1", status=2).stderr
    assert "no two versions" in opgrid.run("diff", "one.json", status=2).stderr


def test_the_output_never_replaces_a_report(opgrid):
    save(opgrid, old=OLD, new=NEW)
    opgrid.run("diff", "old.json", "new.json", "--json", "old.json", status=2)
    assert json.loads((opgrid.folder / "old.json").read_text()) == OLD


def test_a_flood_of_changes_fits_a_screen_and_cannot_drive_it(opgrid):
    def report(verdict):
        cases = {f"Op{index}\x1b[2J": {"t@1": verdict} for index in range(300)}
        return bare_report(cases, {f"m{index}\x1b[H": {"t@1": verdict} for index in range(300)})

    save(opgrid, old=report("pass"), new=report("crash"))
    brief = opgrid.run("diff", "old.json", "new.json", status=1).stdout
    whole = opgrid.run("diff", "old.json", "new.json", "--all", status=1).stdout
    assert "600 regressions" in brief
    assert len(brief.splitlines()) < 24
    assert "Op299" not in brief
    assert "Op299" in whole
    assert "\x1b" not in brief + whole
