"""The check of folder dependencies that .ci/lint runs, on a small tree of its own."""

import subprocess
import sys

import pytest

from support.program import ROOT

SOUND = {
    "shared/base/CMakeLists.txt": "opgrid_library(base SOURCES text.cc LINKS opgrid_proto)",
    "shared/base/text.h": '#include <string>\n#include "opgrid/v1/run.pb.h"',
    "proto/CMakeLists.txt": "add_library(opgrid_proto STATIC run.proto)",
    "worker/CMakeLists.txt": "opgrid_library(\n  judging SOURCES judge.cc LINKS opgrid_base)",
    "worker/judge.h": '#include "shared/base/text.h"',
    "cli/CMakeLists.txt": "# Not opgrid_judging.\nopgrid_program(opgrid LINKS opgrid_base)",
    "cli/main.cc": '// #include "worker/judge.h"\n#include "cli/table.h"',
    "tests/judge_test.cc": '#include "worker/judge.h"\n#include "cli/table.h"',
}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    command = [sys.executable, ROOT / ".ci/check_folders.py", *files]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_allowed_uses_pass(tmp_path):
    assert check(tmp_path, SOUND) == (0, "")


@pytest.mark.parametrize(
    ("file", "line", "fault"),
    [
        ("cli/a.cc", '#include "worker/judge.h"', "cli/ may not use worker/"),
        ("cli/a.cc", '#include "../worker/judge.h"', "cli/ may not use worker/"),
        ("shared/a.h", "#  include <coordinator/farm.h>", "shared/ may not use coordinator/"),
        ("worker/a.cc", '#include "tests/support/models.h"', "worker/ may not use tests/"),
        ("coordinator/CMakeLists.txt", "LINKS opgrid_judging)", "coordinator/ may not use worker/"),
        ("proto/a/CMakeLists.txt", "LINKS opgrid_base)", "proto/ may not use shared/"),
    ],
)
def test_a_forbidden_use_fails_with_its_place(tmp_path, file, line, fault):
    status, output = check(tmp_path, {**SOUND, file: f"\n{line}\n"})
    assert status == 1
    (said,) = output.splitlines()
    assert said.startswith(f"{file}:2: {fault}")
