"""Where reports may be written, and what becomes of the others when one cannot be."""

import json
import os

import numpy as np
import pytest

from support.staged import StagedRun
from support.tools import write_chain, write_command


@pytest.fixture
def server():
    run = StagedRun(["tool@1"])
    run.add_case(run.add_model("a.onnx", ["pass"]), "Relu", ["pass"])
    with run.serve() as address:
        yield address


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--html", "tool.yaml"], "--html: tool.yaml is an input"),
        (["--csv", "link"], "--csv: link is an input"),
        (["--junit", "hard-link"], "--junit: hard-link is an input"),
        (["--markdown", "other.ONNX"], "is a model's name"),
        (["--html", "out", "--json", "./new/../out"], "--html and --json would both write to out"),
        (["--html", "out", "--json", "dangling"], "would both write"),
        (["--csv", "-", "--json", "-"], "would both write to standard output"),
        (["--html", "out", "--json", "out/report.json"], "--html: out is a folder"),
        (["--html", "out/"], "is a folder"),
        (["--html", "tool.sh/report.html"], "--html: cannot create"),
        (["--html", "x" * 300], "too long"),
        (["--html", ""], "the file's name is empty"),
        (["--html", "--no-cache"], "--html"),
    ],
)
def test_a_bad_file_is_refused_before_the_run(opgrid, flags, complaint):
    folder = opgrid.folder
    model, recipe = write_chain(folder), write_command(folder, "exit 0")
    before = model.read_bytes(), recipe.read_bytes()
    (folder / "link").symlink_to("chain.onnx")
    (folder / "dangling").symlink_to("out")
    os.link(model, folder / "hard-link")

    assert complaint in opgrid.run("submit", model, "-t", recipe, *flags, status=2).stderr
    assert (model.read_bytes(), recipe.read_bytes()) == before
    assert not opgrid.home.exists()


def test_an_inputs_data_is_not_overwritten(opgrid):
    model, recipe = write_chain(opgrid.folder), write_command(opgrid.folder, "exit 0")
    np.save(opgrid.folder / "x.npy", np.zeros(4, np.float32))
    flags = ("-t", recipe, "--input", "x=x.npy", "--json", "x.npy")
    assert "x.npy is an input" in opgrid.run("submit", model, *flags, status=2).stderr


def test_a_file_that_fails_does_not_lose_the_others(opgrid, server):
    flags = ("--json", "/dev/full", "--csv", "new/report.csv", "--html", "new/report.html")
    done = opgrid.run("report", "last", "--server", server, *flags, status=3)
    assert "--json: cannot write /dev/full" in done.stderr
    assert sorted(os.listdir(opgrid.folder / "new")) == ["report.csv", "report.html"]


def test_a_reader_of_the_old_file_never_sees_half_of_the_new(opgrid, server):
    (file := opgrid.folder / "report.json").write_text("old")
    with file.open() as reader:
        opgrid.run("report", "last", "--server", server, "--json", file, status=0)
        assert reader.read() == "old"
    assert json.loads(file.read_text())["status"] == "clean"


def test_a_report_on_standard_output_stands_alone_and_must_arrive(opgrid, server):
    arguments = ("report", "last", "--server", server, "--markdown", "-")
    assert opgrid.run(*arguments, status=0).stdout.startswith("## ✅ opgrid: No findings\n")
    with open("/dev/full", "w") as full, opgrid.start(*arguments, stdout=full) as process:
        assert "cannot write standard output" in process.stderr.read()
    assert process.returncode == 3
