import json
import shutil
import subprocess

import pytest

from support.dependencies import missing
from support.nights import bare_report, diff, subjects, write_version
from support.program import PROGRAM, ROOT
from support.tools import write_chain

DEPLOY = ROOT / "deploy" / "nightly"


@pytest.fixture
def night(opgrid):
    """Runs a suite of one model on a version of a tool, against the last complete night."""
    (opgrid.folder / "models").mkdir()
    write_chain(opgrid.folder / "models")
    (opgrid.folder / "suite.yaml").write_text("models: [models]")

    def run(version, refuses, status, baseline="last", name="tool", suite="suite.yaml"):
        recipe = write_version(opgrid.folder, version, refuses, name)
        flags = ("--suite", suite, "-t", recipe, "--baseline", baseline, "--no-reduce")
        return opgrid.submit(*flags, status=status)

    return run


def baseline_of(done):
    return (done.report.get("comparison") or {}).get("baseline")


def test_only_a_complete_night_becomes_the_baseline(opgrid, night):
    first = night("1", ["Tanh"], status=1)
    assert "no complete run" in first.stderr
    known = night("1", ["Tanh"], status=0)
    assert baseline_of(known) == first.report["run"]

    broken = opgrid.folder / "models" / "broken.onnx"
    broken.write_text("no model")
    night("2", ["Tanh", "Sigmoid"], status=3)
    broken.unlink()
    again = night("2", ["Tanh", "Sigmoid"], status=1)
    assert baseline_of(again) == known.report["run"]
    assert subjects(again.report["comparison"]["regressions"]) == ["Sigmoid"]
    # Only `submit` knows the paths for the next command, which is in the first paragraph.
    later = opgrid.run("report", again.report["run"], status=1).stdout
    assert later.partition("\n\n")[2] == again.stdout.partition("\n\n")[2]

    assert baseline_of(night("2", ["Tanh", "Sigmoid"], status=0)) == again.report["run"]


def test_other_suites_and_toolchains_do_not_come_between_two_nights(opgrid, night):
    first = night("1", ["Tanh"], status=1)
    shutil.copy(opgrid.folder / "suite.yaml", opgrid.folder / "other.yaml")
    assert baseline_of(night("2", [], status=0, suite="other.yaml")) is None
    assert baseline_of(night("1", [], status=0, name="rival")) is None
    assert baseline_of(night("3", ["Tanh"], status=0)) == first.report["run"]


def test_a_night_with_fewer_toolchains_makes_no_known_failure_new(opgrid, night):
    both = [f"-t{write_version(opgrid.folder, '1', ['Tanh'], name)}" for name in ("tool", "rival")]
    full = ("--suite", "suite.yaml", *both, "--baseline", "last", "--no-reduce")
    first = opgrid.submit(*full, status=1)
    night("1", ["Tanh"], status=0)
    assert baseline_of(opgrid.submit(*full, status=0)) == first.report["run"]


def test_a_run_and_its_report_are_the_same_baseline_though_a_model_moves(opgrid, night):
    first = night("1", ["Tanh"], status=1)
    shutil.copy(opgrid.folder / "report.json", opgrid.folder / "first.json")
    (opgrid.folder / "models/chain.onnx").rename(opgrid.folder / "models/moved.onnx")

    by_run = night("2", ["Sigmoid"], status=1, baseline=first.report["run"]).report["comparison"]
    by_file = night("2", ["Sigmoid"], status=1, baseline="first.json").report["comparison"]
    assert by_run == by_file == diff(opgrid, "first.json", "report.json", status=1)
    assert (subjects(by_run["regressions"]), subjects(by_run["fixes"])) == (["Sigmoid"], ["Tanh"])


def test_a_baseline_that_would_hide_regressions_is_refused(opgrid, night):
    (opgrid.folder / "errors.json").write_text(json.dumps(bare_report({"A": {"tool@1": "error"}})))
    assert "judged nothing on tool@1" in night("2", [], status=2, baseline="errors.json").stderr
    assert "no run 'f00'" in night("2", [], status=2, baseline="f00").stderr
    assert "it is empty" in night("2", [], status=2, baseline="").stderr


def test_a_farm_compares_a_detached_run(opgrid, farm):
    write_chain(opgrid.folder)
    recipes = [write_version(opgrid.folder, "1"), write_version(opgrid.folder, "2", ["Tanh"])]
    farm.start_coordinator()
    server = ("--server", farm.address)

    def detach(recipe, *flags, status=0):
        (opgrid.folder / "suite.yaml").write_text(f"{{models: chain.onnx, toolchains: {recipe}}}")
        flags = ("--suite", "suite.yaml", "--detach", "--no-reduce", *server, *flags)
        return opgrid.run("submit", *flags, status=status)

    first = detach(recipes[0]).stdout.strip()
    assert "not finished" in detach(recipes[1], "--baseline", first, status=2).stderr
    farm.start_worker("-t", recipes[0], "-t", recipes[1])
    opgrid.run("report", first, "--wait", *server, status=0)

    second = detach(recipes[1], "--baseline", "last").stdout.strip()
    summary = opgrid.run("report", second, "--wait", *server, status=1).stdout
    assert f"tool@2, against tool@1 of run {first}: 2 regressions" in summary


def test_the_nightly_script_keeps_the_reports_of_every_outcome(opgrid, night):
    recipe = write_version(opgrid.folder, "1", ["Tanh"])

    def run():
        command = [DEPLOY / "run", "suite.yaml", "reports", "-t", recipe, "--no-reduce"]
        environment = {**opgrid.environment, "OPGRID": str(PROGRAM)}
        status = subprocess.run(command, cwd=opgrid.folder, env=environment).returncode
        latest = opgrid.folder / "reports" / "latest"
        assert len(list(latest.iterdir())) == 4
        return status

    assert [run(), run()] == [1, 0]
    (opgrid.folder / "models" / "broken.onnx").write_text("no model")
    assert run() == 3
    assert len(list(opgrid.folder.glob("reports/2*/report.json"))) == 3


def test_systemd_accepts_the_units():
    if not shutil.which("systemd-analyze"):
        missing("systemd-analyze")
    units = sorted(DEPLOY.glob("opgrid-nightly.*"))
    done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert len(units) == 2
    assert done.returncode == 0, done.stderr
    assert "opgrid-nightly" not in done.stderr
