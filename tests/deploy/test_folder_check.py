"""The check of folders that .ci/lint runs, on a small tree of its own."""

import subprocess
import sys

import pytest

from support.program import ROOT

SOUND = {
    "shared/base/CMakeLists.txt": "opgrid_library(LINKS proto ONNX::onnx_proto)",
    "shared/base/text.h": '#include <onnx/onnx_pb.h>\n#include "opgrid/v1/run.pb.h"',
    "shared/base/text.cc": '#include "shared/base/text.h"',
    "graph/core/CMakeLists.txt": "opgrid_library(LINKS ONNX::onnx onnxruntime::onnxruntime)",
    "graph/core/run.cc": "#include <onnxruntime_cxx_api.h>\n#include <onnx/checker.h>",
    "worker/judging/CMakeLists.txt": "opgrid_library(\n  LINKS shared_base)",
    "worker/judging/judge.h": '#include "shared/base/text.h"',
    "worker/main.cc": '#include "worker/judging/judge.h"',
    "cli/CMakeLists.txt": "# Not worker_judging.\nopgrid_program(opgrid LINKS shared_base)",
    "cli/main.cc": '// #include "worker/judging/judge.h"\n#include "shared/base/text.h"',
    "tests/judge_test.cc": '#include "worker/judging/judge.h"\n#include "cli/table.h"',
}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    command = [sys.executable, ROOT / ".ci/check_folders.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def only_fault(folder, files):
    status, output = check(folder, {**SOUND, **files})
    assert status == 1
    (said,) = output.splitlines()
    return said


def test_allowed_uses_pass(tmp_path):
    assert check(tmp_path, SOUND) == (0, "")


@pytest.mark.parametrize(
    ("file", "line", "fault"),
    [
        ("cli/a.cc", '#include "worker/judging/judge.h"', "cli/ may not use worker/"),
        ("cli/a.cc", '#include "../worker/judging/judge.h"', "cli/ may not use worker/"),
        ("shared/a.h", "#  include <coordinator/farm.h>", "shared/ may not use coordinator/"),
        ("worker/a.cc", '#include "tests/support/models.h"', "worker/ may not use tests/"),
        ("worker/a.cc", '#include "report/json/manifest.h"', "worker/ may not use report/"),
        ("coordinator/CMakeLists.txt", "LINKS worker_judging)", "coordinator/ may not use worker/"),
        ("coordinator/CMakeLists.txt", "LINKS graph_core)", "coordinator/ may not use graph/"),
        ("proto/a/CMakeLists.txt", "LINKS shared_base)", "proto/ may not use shared/"),
        ("worker/a.cc", "#include <onnxruntime_cxx_api.h>", "only graph/ may use ONNX Runtime"),
        ("worker/CMakeLists.txt", "onnxruntime::onnxruntime)", "only graph/ may use ONNX Runtime"),
        ("shared/a.h", "#include <onnx/defs/schema.h>", "only graph/ may use ONNX Runtime"),
        ("cli/a/CMakeLists.txt", "LINKS ONNX::onnx)", "only graph/ may use ONNX Runtime"),
    ],
)
def test_a_forbidden_use_fails_with_its_place(tmp_path, file, line, fault):
    assert only_fault(tmp_path, {file: f"\n{line}\n"}).startswith(f"{file}:2: {fault}")


@pytest.mark.parametrize(
    ("includes", "folders"),
    [
        ({"a/x.h": "b/x.h", "b/y.h": "a/y.h"}, {"a", "b"}),
        ({"a/x.h": "b/x.h", "b/x.h": "c/x.h", "c/y.h": "a/y.h"}, {"a", "b", "c"}),
        ({"a/p/x.h": "a/q/x.h", "a/q/y.h": "a/p/y.h"}, {"a/p", "a/q"}),
        ({"a/x.h": "a/p/x.h", "a/p/y.h": "a/y.h"}, {"a", "a/p"}),
        ({"a/p/x.h": "b/x.h", "b/y.h": "a/q/y.h"}, {"a", "b"}),
    ],
)
def test_a_cycle_fails_at_any_depth(tmp_path, includes, folders):
    files = {f"cli/{file}": f'#include "cli/{header}"' for file, header in includes.items()}
    fault, cycle = only_fault(tmp_path, files).split(": ")
    assert fault == "these folders use each other"
    assert set(cycle.split(" -> ")) == {f"cli/{folder}" for folder in folders}


def test_shared_holds_only_what_two_programs_use(tmp_path):
    files = {"shared/base/own.h": "", "cli/a.cc": '#include "shared/base/own.h"'}
    assert only_fault(tmp_path, files).startswith("shared/base/own.h: only cli/ uses it")
    # The worker reaches it through a source file of shared/.
    files["shared/base/text.cc"] = '#include "shared/base/own.h"'
    assert check(tmp_path, {**SOUND, **files}) == (0, "")
