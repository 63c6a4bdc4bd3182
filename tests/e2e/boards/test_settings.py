"""Mistakes in a board's recipe or in a boards file are refused before anything is reached."""

import pytest

from support.tools import write_command, write_recipe

STEP = {"run": "true", "versions": "echo 1"}


@pytest.mark.parametrize(
    ("listing", "complaint"),
    [
        ("", "'boards' must list from 1"),
        ("boards: [{name: a}]", "boards.yaml:1: boards: give either 'ssh' or 'adb'"),
        ("boards: [{ssh: a, adb: b}]", "give either 'ssh' or 'adb'"),
        ("boards: [{ssh: root@a -p 22}]", "see 'options'"),
        ("boards: [{ssh: a}, {ssh: a, name: b}]", "a is listed twice"),
        ("boards: [{ssh: a, name: c}, {ssh: b, name: c}]", "two are named c"),
        ("boards: [{ssh: a, folder: /}]", "not an absolute path"),
        ("boards: [{ssh: a, folder: /tmp/../my files}]", "not an absolute path"),
        ("boards: [{ssh: a, environment: {A B: c}}]", "not the name of a variable"),
        ("boards: [{ssh: a, toolchains: [other@1]}]", "no board has tool@1"),
        ("defaults: {ssh: a}", "unknown key"),
    ],
)
def test_a_wrong_boards_file(opgrid, model, listing, complaint):
    (opgrid.folder / "boards.yaml").write_text(listing)
    recipe = write_recipe(opgrid.folder, board=STEP)
    assert (
        complaint in opgrid.submit(model, "-t", recipe, "--boards", "boards.yaml", status=2).stderr
    )


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"board": STEP}, "list yours with --boards"),
        ({"board": {"run": "true"}}, "'versions' is missing"),
        ({"board": {**STEP, "run": "npu {model}"}}, "{model} is not filled in on a board"),
        ({"board": {**STEP, "send": ["{here}/absent.sh"]}}, "absent.sh does not exist"),
        ({"board": {**STEP, "send": ["../secret"]}}, "leaves the case's folder"),
        ({"board": STEP, "compiler": "rknn@0"}, "not the NAME@VERSION of a built-in"),
        ({"board": STEP, "compiler": "tool.yaml"}, "is a board's recipe itself"),
        ({"board": STEP, "compiler": "rknn@2.3.2", "timeout": "1s"}, "unknown key"),
        ({"compiler": "rknn@2.3.2"}, "'compiler' goes with a 'board'"),
    ],
)
def test_a_wrong_recipe(opgrid, model, keys, complaint):
    recipe = write_recipe(opgrid.folder, **keys)
    assert complaint in opgrid.submit(model, "-t", recipe, status=2).stderr


def test_boards_without_a_toolchain_for_them(opgrid, model):
    recipe = write_command(opgrid.folder, "true")
    done = opgrid.submit(model, "-t", recipe, "--boards", "boards.yaml", status=2)
    assert "no toolchain here has a 'board'" in done.stderr
