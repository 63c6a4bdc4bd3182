"""Users' files are neither harmed nor misread."""

import json
import threading

import pytest

from support.cases import floats
from support.npu import save_model
from support.tools import write_chain, write_command

SUITE = "models:\n  - path: chain.onnx\n    shape: {x: [2, 3]}\ntoolchains:\n  - tool.yaml\n"


@pytest.fixture
def files(opgrid):
    write_chain(opgrid.folder)
    write_command(opgrid.folder, '! grep -q Tanh "$1"')


@pytest.mark.parametrize(
    "command", ["inspect chain.onnx", "fix chain.onnx -t tool.yaml -o out.onnx", "workers"]
)
def test_json_never_replaces_a_model(opgrid, files, command):
    before = write_chain(opgrid.folder, "k.ONNX").read_bytes()
    assert "a model's name" in opgrid.run(*command.split(), "--json", "k.ONNX", status=2).stderr
    assert (opgrid.folder / "k.ONNX").read_bytes() == before


@pytest.mark.parametrize(
    "command",
    ["inspect chain.onnx --json out", "edit chain.onnx --remove neg -o out", "workers --json out"],
)
def test_a_replaced_file_keeps_its_permissions(opgrid, files, command):
    (opgrid.folder / "out").touch(0o600)
    opgrid.run(*command.split())
    status = (opgrid.folder / "out").stat()
    assert (status.st_mode & 0o777, status.st_size > 0) == (0o600, True)


def test_a_full_standard_output_is_an_error(opgrid, files):
    opgrid.submit("chain.onnx", "-t", "tool.yaml", status=1)
    fix = "fix chain.onnx -t tool.yaml -o out.onnx"
    for command in (
        "inspect chain.onnx",
        "diff report.json report.json",
        fix,
        "runs",
        "toolchains",
        "--help",
    ):
        with open("/dev/full", "w") as full, opgrid.start(*command.split(), stdout=full) as process:
            assert "cannot write standard output: No space" in process.communicate()[1], command
        assert process.returncode == 3


def test_a_model_that_is_overwritten_while_it_is_read_gets_a_message(opgrid, files):
    graph = "(float[1, 2000] x) => (float[1, 2000] y) { y = MatMul(x, w) }"
    model = save_model(opgrid.folder, graph, w=floats(2000, 2000))
    data, done = model.read_bytes(), threading.Event()

    def keep_exporting():
        while not done.wait(0.005):
            model.write_bytes(data)

    exporter = threading.Thread(target=keep_exporting)
    exporter.start()
    try:
        commands = [("submit", model, "-t", "tool.yaml"), ("inspect", model)] * 8
        for outcome in (opgrid.run(*command) for command in commands):
            assert outcome.returncode == 0 or (outcome.returncode > 1 and outcome.stderr)
    finally:
        done.set()
        exporter.join()


@pytest.mark.parametrize(
    "typed",
    [
        SUITE.replace("\n", "\r"),
        SUITE.replace("  ", "\t"),
        SUITE.replace("  ", "\xa0\xa0").replace(": c", ":\xa0c").replace("- ", "-\xa0"),
        SUITE.replace("\n", "\xa0\n"),
    ],
    ids=["CR", "tabs", "no-break spaces", "at line ends"],
)
def test_yaml_may_have_odd_white_space(opgrid, files, typed):
    (opgrid.folder / "suite.yaml").write_bytes(typed.encode())
    (model,) = opgrid.submit("--suite", "suite.yaml", status=1).report["models"]
    assert model["name"] == "chain.onnx"


def test_tabs_among_spaces_are_named(opgrid, files):
    (opgrid.folder / "suite.yaml").write_text(SUITE.replace("    shape", "\tshape"))
    done = opgrid.submit("--suite", "suite.yaml", status=2)
    assert "suite.yaml:3: this line is indented with a tab" in done.stderr


def test_repro_and_log_take_the_path_that_was_submitted(opgrid, files):
    (opgrid.folder / "models").mkdir()
    model = write_chain(opgrid.folder / "models")
    opgrid.submit("./models/chain.onnx", "-t", "tool.yaml", status=1)
    opgrid.run("repro", "last", "./models/chain.onnx", "-o", "bug", status=0)
    assert "unsupported" in opgrid.run("log", "last", model, status=0).stdout


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        (("--remove", "op:Identity"), 10_000),
        (("--replace", "op:Identity", "out0 = Relu(in0)"), 20_000),
    ],
)
def test_an_edit_may_change_every_other_node_of_a_large_model(opgrid, edit, left):
    ops = ("Relu", "Identity")
    nodes = " ".join(f"v{at + 1} = {ops[at % 2]}(v{at})" for at in range(20_000))
    model = save_model(opgrid.folder, f"(float[2] v0) => (float[2] v20000) {{ {nodes} }}")
    opgrid.run("edit", model, *edit, "-o", "out.onnx", status=0)
    inspection = json.loads(opgrid.run("inspect", "out.onnx", "--json", status=0).stdout)
    assert inspection["operators"] == {"Relu": left}
