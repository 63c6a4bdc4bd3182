"""A device that only a person can reach: export, run.sh in a namespace per boot, and import."""

import json
import shutil
import subprocess
import uuid

import pytest

from support.boards import busybox_path, require_namespaces, runs_on_boards, write_board_recipe
from support.npu import NEEDS_A_CONV, write_npu
from support.program import Opgrid
from support.tools import results_by_op, verdicts_by_op, write_chain, write_command

# Everything on the device ends with this shell, which `kill 1` makes exit.
BOOT = """
mount --bind "$SHARED/boot_id" /proc/sys/kernel/random/boot_id
trap 'exit 99' TERM
PATH=$DEVICE_PATH "$0" "$1" &
wait $!
"""


def boot_and_run(folder, export="cases", shell="busybox"):
    require_namespaces()
    (folder / "boot_id").write_text(f"{uuid.uuid4()}\n")
    path = busybox_path(folder)
    if shell == "dash":
        # GNU's tools, as on a Debian board.
        (folder / "gnu").mkdir(exist_ok=True)
        shutil.copy(f"{path}/python3", folder / "gnu")
        path = f"{folder}/gnu:/usr/bin:/bin"
    command = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", BOOT]
    command += [shutil.which("dash") if shell == "dash" else f"{path}/sh", f"{export}/run.sh"]
    variables = {"PATH": "/usr/bin:/bin", "DEVICE_PATH": path, "SHARED": str(folder), "NAME": "d"}
    return subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, timeout=600
    )


def export(opgrid, recipe, ops=("Relu", "Tanh"), into="cases"):
    """Returns the id of the run, which has a column of its own."""
    model = write_chain(opgrid.folder, ops=ops)
    host = write_command(opgrid.folder, "true", name="host")
    run = opgrid.submit(model, "-t", host, status=0).report["run"]
    opgrid.run("export", "last", "-t", recipe, "-o", into, status=0)
    return run["id"] if isinstance(run, dict) else run


def import_results(opgrid, folder="cases", *options, status):
    done = opgrid.run("import", folder, *options, "--json", "imported.json", status=status)
    if (opgrid.folder / "imported.json").exists():
        done.report = json.loads((opgrid.folder / "imported.json").read_text())
    return done


def test_the_runner_resumes_and_convicts_a_case_that_reboots_the_device(opgrid):
    twist = """
        if only Relu && once power-cut; then kill 1; hang; fi
        if only Tanh; then kill 1; hang; fi
    """
    zeros = "if only Neg; then head -c 24 /dev/zero > output_0.bin; fi"
    run = export(opgrid, write_board_recipe(opgrid.folder, twist, zeros), ("Relu", "Tanh", "Neg"))
    assert [boot_and_run(opgrid.folder).returncode for _ in range(4)] == [99, 99, 99, 0]
    ran = [ops for _, ops in runs_on_boards(opgrid.folder)]
    assert [ran.count(op) for op in ("Relu", "Tanh", "Neg")] == [2, 2, 1]

    import_results(opgrid, status=1)
    opgrid.run("report", run, "--json", "joined.json", status=1)
    report = json.loads((opgrid.folder / "joined.json").read_text())
    assert [toolchain["id"] for toolchain in report["toolchains"]] == ["host@1", "tool@1"]
    assert verdicts_by_op(report) == {"Relu": "pass", "Tanh": "crash", "Neg": "mismatch"}
    assert results_by_op(report)["Neg"]["second_opinion"] == "confirmed"
    assert report["models"][0]["results"]["tool@1"]["evidence"] == "on_board"
    # Neither the export nor the import is a run of its own.
    assert len(opgrid.run("runs", status=0).stdout.splitlines()) == 2


def test_the_runner_asks_for_a_reboot_when_a_case_leaves_the_device_sick(opgrid):
    twist = """
        if only Tanh && once wedged; then cp "$SHARED/boot_id" "$SHARED/sick"; fi
        if cmp -s "$SHARED/boot_id" "$SHARED/sick"; then echo "error: no NPU"; exit 1; fi
    """
    export(opgrid, write_board_recipe(opgrid.folder, twist))
    first = boot_and_run(opgrid.folder, shell="dash")
    assert (first.returncode, "Reboot it" in first.stderr) == (3, True)
    assert boot_and_run(opgrid.folder, shell="dash").returncode == 0
    assert verdicts_by_op(import_results(opgrid, status=0).report) == {
        "Relu": "pass",
        "Tanh": "pass",
    }


def test_wrapped_forms_and_the_compilers_refusals_are_exported_too(opgrid):
    refuses = "if ops == ['Neg']: raise UnsupportedError('no Neg')"
    write_npu(opgrid.folder, refuses, NEEDS_A_CONV, name="npu")
    zeros = """
        if grep -q Tanh model.onnx; then
            head -c "$(wc -c < output_0.bin)" /dev/zero > zeros
            mv zeros output_0.bin
        fi"""
    export(
        opgrid, write_board_recipe(opgrid.folder, after=zeros, compiler="npu.yaml"), ("Tanh", "Neg")
    )
    assert boot_and_run(opgrid.folder).returncode == 0
    results = results_by_op(import_results(opgrid, status=1).report)
    assert (results["Neg"]["verdict"], results["Neg"]["message"]) == ("unsupported", "no Neg")
    tanh = results["Tanh"]
    assert (tanh["verdict"], tanh["via"], tanh["simulator"]["verdict"]) == (
        "mismatch",
        "wrapped",
        "pass",
    )


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """An export whose device has run everything, and passed."""
    opgrid = Opgrid(tmp_path_factory.mktemp("finished"))
    export(opgrid, write_board_recipe(opgrid.folder))
    assert boot_and_run(opgrid.folder).returncode == 0
    return opgrid.folder


@pytest.fixture
def carried(opgrid, finished):
    """A copy of that export, and a run of the same model in a farm that never saw it."""
    shutil.copytree(finished / "cases", opgrid.folder / "cases")
    opgrid.submit(finished / "chain.onnx", "-t", finished / "host.yaml", status=0)
    return opgrid.folder / "cases"


def result_of(export, op):
    for payload in (export / "cases").iterdir():
        model = (payload / "model.onnx").read_bytes()
        if [each for each in ("Relu", "Tanh") if each.encode() in model] == [op]:
            return export / "results" / payload.name
    raise AssertionError(f"{op} was not exported")


def test_partial_and_repeated_imports_lose_nothing(opgrid, carried):
    assert "--into" in import_results(opgrid, status=2).stderr
    tanh, aside = result_of(carried, "Tanh"), opgrid.folder / "aside"
    tanh.rename(aside)
    partial = import_results(opgrid, "cases", "--into", "last", status=3)
    assert "the device has run 2 of 3 cases" in partial.stderr
    assert verdicts_by_op(partial.report) == {"Relu": "pass", "Tanh": "error"}

    aside.rename(tanh)
    shutil.rmtree(result_of(carried, "Relu"))
    again = import_results(opgrid, "cases", "--into", "last", status=0)
    assert verdicts_by_op(again.report) == {"Relu": "pass", "Tanh": "pass"}
    assert len(again.report["toolchains"]) == 2


def test_windows_line_ends_in_text_files_change_nothing(opgrid, carried):
    for file in carried.rglob("*"):
        if file.name in ("receipt", "log", "run.sh") or file.suffix == ".json":
            file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    (carried / "results" / "Thumbs.db").touch()
    import_results(opgrid, "cases", "--into", "last", status=0)
    refused = boot_and_run(opgrid.folder)
    assert (refused.returncode, "Windows line ends" in refused.stderr) == (2, True)


def test_damaged_and_foreign_results_never_pass(opgrid, carried):
    relu, tanh = result_of(carried, "Relu"), result_of(carried, "Tanh")
    (whole,) = {*(carried / "results").iterdir()} - {relu, tanh, carried / "results" / "control"}
    shutil.copytree(tanh, whole, dirs_exist_ok=True)
    (relu / "output_0.bin").write_bytes((relu / "output_0.bin").read_bytes()[:-1])
    (tanh / "receipt").write_text((tanh / "receipt").read_text().removesuffix("end\n"))
    report = import_results(opgrid, "cases", "--into", "last", status=3).report
    results = {**results_by_op(report), "whole": report["models"][0]["results"]["tool@1"]}
    assert {result["verdict"] for result in results.values()} == {"error"}
    assert "was damaged on its way" in results["Relu"]["message"]
    assert "cut short" in results["Tanh"]["message"]
    assert "another case or export" in results["whole"]["message"]


def test_mistakes_are_refused_before_anything_changes(opgrid, carried, finished):
    def refusal(*arguments):
        return opgrid.run(*arguments, status=2).stderr

    assert "is not an export" in refusal("import", carried / "results")
    assert "is in the way" in refusal("export", "last", "-t", finished / "tool.yaml", "-o", carried)
    assert "has no 'board'" in refusal("export", "last", "-t", finished / "host.yaml", "-o", "new")
    opgrid.submit(write_chain(opgrid.folder, ops=("Neg",)), "-t", finished / "host.yaml", status=0)
    assert "other models or inputs" in refusal("import", carried, "--into", "last")
    for result in (carried / "results").iterdir():
        if result.name != "control":
            result.rename(f"{result}0")
    assert "another export" in refusal("import", carried)
    shutil.rmtree(carried / "results")
    assert "has no results" in refusal("import", carried)
