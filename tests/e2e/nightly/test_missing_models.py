"""No model drops out of a night in silence."""

import os

from support.nights import write_version
from support.tools import write_chain, write_command


def names(report):
    return sorted(model["name"] for model in report["models"])


def make_folders(opgrid, *folders):
    for folder in folders:
        (opgrid.folder / folder).mkdir(parents=True)
        write_chain(opgrid.folder / folder, "m.onnx")
    return opgrid.folder / "models"


def test_linked_folders_are_followed_once(opgrid):
    models = make_folders(opgrid, "models/v2", "elsewhere/inner")
    for name, target in {"linked": "../elsewhere", "latest": "v2", "v2/loop": ".."}.items():
        (models / name).symlink_to(target)
    (opgrid.folder / "elsewhere/inner/back").symlink_to(models)
    tool = write_command(opgrid.folder, "true")
    report = opgrid.submit("models", "-t", tool, status=0).report
    assert names(report) == ["linked/inner/m.onnx", "v2/m.onnx"]
    assert not report["notes"]

    (opgrid.folder / "suite.yaml").write_text("models: ['models/**/*.onnx']")
    report = opgrid.submit("--suite", "suite.yaml", "-t", tool, status=0).report
    assert names(report) == ["models/linked/inner/m.onnx", "models/v2/m.onnx"]


def test_what_a_folder_skips_is_named(opgrid):
    models = make_folders(opgrid, "models", "models/.drafts")
    write_chain(models, ".old.onnx")
    write_chain(models, "._m.onnx")
    (models / ".git").mkdir()
    (models / "share").symlink_to("/not/mounted")
    (models / "up").symlink_to("..")
    opgrid.run("shard", "models/m.onnx", "-o", "models/cases", status=0)
    tool = write_command(opgrid.folder, "true")
    done = opgrid.submit(
        "models", "-t", tool, "--markdown", "out.md", "--html", "out.html", status=0
    )

    assert names(done.report) == ["m.onnx"]
    skipped = [note.split(":")[0].removeprefix("skipped models/") for note in done.report["notes"]]
    assert skipped == [".drafts", ".old.onnx", "cases", "share", "up"]
    later = opgrid.run("report", "last", status=0).stderr
    for text in (done.stderr, later, *(file.read_text() for file in opgrid.folder.glob("out.*"))):
        assert "it is a link that leads nowhere" in text


def test_a_folder_with_only_skipped_models_says_so(opgrid):
    make_folders(opgrid, "models/.drafts")
    done = opgrid.submit("models", "-t", write_command(opgrid.folder, "true"), status=2)
    assert "holds no .onnx file; skipped models/.drafts: it is hidden" in done.stderr


def test_a_model_that_only_the_baseline_has_is_named(opgrid):
    models = make_folders(opgrid, "models")
    write_chain(models, "gone.onnx", ("Abs", "Exp"))
    opgrid.submit("models", "-t", write_version(opgrid.folder, "1"), status=0)
    (models / "gone.onnx").unlink()
    (models / "m.onnx").rename(models / "renamed.onnx")
    newer = write_version(opgrid.folder, "2", refuses=["Exp"])
    flags = ("--baseline", "last", "--junit", "out.xml")
    done = opgrid.submit("models", "-t", newer, *flags, status=0)

    assert done.report["comparison"]["missing_models"] == ["gone.onnx"]
    assert "this run lacks: gone.onnx" in done.stdout
    assert "this run lacks: gone.onnx" in (opgrid.folder / "out.xml").read_text()
    assert done.report["advice"][0]["answer"] == "unknown"


def test_names_that_are_not_utf_8_stay_apart(opgrid):
    (opgrid.folder / "models").mkdir()
    for name in (b"caf\xe9.onnx", b"caf\xe8.onnx"):
        write_chain(opgrid.folder / "models", os.fsdecode(name))
    done = opgrid.submit("models", "-t", write_command(opgrid.folder, "true"), status=0)
    assert names(done.report) == ["caf\\xe8.onnx", "caf\\xe9.onnx"]


def test_too_many_models_are_refused_before_any_is_read(opgrid):
    (opgrid.folder / "models").mkdir()
    for number in range(100_001):
        (opgrid.folder / f"models/{number}.onnx").touch()
    done = opgrid.submit("models", "-t", write_command(opgrid.folder, "true"), status=2)
    assert done.stderr == "opgrid: there are more models than the limit of 100000\n"
