"""Real regressions and fixes in OpenCV."""

import csv
import json
import re

import pytest

from support.nights import subjects
from support.program import FAULT_MODELS

DEPTHWISE = "cv-depthwise-conv-width1-wrong.onnx"
FIXED = {
    "Softmax": "cv-softmax-default-axis-wrong.onnx",
    "Gemm": "cv-gemm-untransposed-weight-rejected.onnx",
}


def suite_entries(folder):
    """For the public models, with the input options that each needs."""
    entries = [str(folder / "*.onnx")]
    with (folder / "SOURCES.tsv").open() as sources:
        for row in csv.DictReader(sources, delimiter="\t"):
            entry = {"path": str(folder / row["file"])}
            for flag, name, setting in re.findall(r"--(\w+) (\w+)=(\S+)", row["typical_options"]):
                entry.setdefault(flag, {})[name] = setting
            entries.append(entry)
    return entries


@pytest.mark.parametrize("scope", ["faults", pytest.param("all", marks=pytest.mark.all_models)])
def test_a_suite_tells_what_each_version_broke_and_fixed(opgrid, request, scope):
    models = [str(FAULT_MODELS)]
    if scope == "all":
        models += suite_entries(request.getfixturevalue("public_models"))

    def night(versions, *flags, status):
        toolchains = f"{{name: opencv, version: {versions}}}"
        suite = opgrid.folder / "suite.yaml"
        suite.write_text(f"toolchains: {toolchains}\nmodels: {json.dumps(models)}")
        return opgrid.submit("--suite", suite, "--no-reduce", *flags, status=status)

    survey = night("[4.13.0, 4.6.0, 4.10]", status=1)
    print(survey.stdout)
    step = re.search(r"^opencv@4.10.0, against opencv@4.6.0.*?\n\n", survey.stdout, re.M | re.S)[0]
    assert re.search(r"broke +Conv: pass → mismatch", step)
    fixes = step[step.index("  fixed") :]
    assert all(f"{op} (" in fixes for op in FIXED)
    assert re.search(r"Upgrade from opencv@4.6.0 to opencv@4.13.0: not if", survey.stdout)
    assert len(survey.stdout.splitlines()) < 70

    def history(op, model):
        cases = (case for case in survey.report["cases"] if case["op"] == op)
        (case,) = {case["id"] for case in cases for use in case["uses"] if use["model"] == model}
        return opgrid.run("log", survey.report["run"], case, status=0).stdout

    broken = "4.6.0 pass, 4.10.0 mismatch, 4.13.0 mismatch; first bad 4.10.0\n"
    assert broken in history("Conv", DEPTHWISE)
    assert all("first bad 4.6.0, first fixed 4.10.0" in history(*each) for each in FIXED.items())

    night("4.6.0", status=1)
    upgrade = night("4.13.0", "--baseline", "last", status=1)
    print(upgrade.stdout)
    regressions = upgrade.report["comparison"]["regressions"]
    assert {"Conv", DEPTHWISE} <= set(subjects(regressions))
    assert {change["old"] for change in regressions} == {"pass"}
    if scope == "faults":
        assert len(regressions) == 2

    quiet = night("4.13.0", "--baseline", "last", status=0)
    print(quiet.stdout)
    assert "nothing changed" in quiet.stdout
    rows = quiet.report["cases"] + quiet.report["models"]
    assert all(row["results"]["opencv@4.13.0"]["cached"] for row in rows)
