#!/usr/bin/env python3
"""Runs the toolchain on model.onnx, and says whether the fault in README.md is there.

Run it with the Python that has the toolchain. The exit status is 1 while the toolchain fails, 0
once it works, and 2 if it could not be tried. repro.json holds the settings, and the calls into the
toolchain are in driver/.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SETTINGS = json.loads((HERE / "repro.json").read_text(encoding="utf-8"))
FAULTS = ("unsupported", "mismatch", "crash", "timeout")
MARKER = "opgrid:repro "


class VerdictError(Exception):
    """Anything but a pass: the verdict, then why."""


def launch(folder: Path, requests: list[dict[str, Any]]) -> tuple[int | None, list[str]]:
    """The exit status, or None after a timeout, and the lines that the toolchain printed."""

    def fill(text: str) -> str:
        text = text.replace("{driver}", str(HERE / "driver")).replace("{prefix}", sys.prefix)
        return text.replace("{python}", sys.executable).replace(
            "{model}", str(folder / "model.onnx")
        )

    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    for name, first in (("PATH", Path(sys.executable).parent), ("PYTHONPATH", HERE / "driver")):
        environment[name] = os.pathsep.join(filter(None, (str(first), os.environ.get(name))))
    environment.update({name: fill(value) for name, value in SETTINGS["environment"].items()})
    command = [fill(argument) for argument in SETTINGS["command"]]
    text = "".join(json.dumps({"id": "repro", **request}) + "\n" for request in requests)
    # A file, since a pipe would stay open for as long as anything that the toolchain left running.
    with tempfile.TemporaryFile() as log:
        try:
            tool = subprocess.Popen(
                command, cwd=folder, env=environment, start_new_session=True,
                stdin=subprocess.PIPE, stdout=log, stderr=log,
            )  # fmt: skip
        except OSError as error:
            raise VerdictError("error", f"cannot run {command[0]}: {error.strerror}") from None
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                tool.communicate(text.encode(), SETTINGS["timeout_seconds"])
            status = tool.returncode
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(tool.pid, signal.SIGKILL)
            tool.wait()
        log.seek(0)
        lines = log.read().decode(errors="replace").splitlines()
    for line in lines:
        if not line.startswith(MARKER):
            print(line.partition(MARKER)[0])
    return status, lines


def check_ending(status: int | None) -> None:
    if status is None:
        raise VerdictError("timeout", f"no answer within {SETTINGS['timeout_seconds']} s")
    if status < 0:
        raise VerdictError("crash", f"it was killed by {signal.Signals(-status).name}")


def try_command(folder: Path) -> None:
    status, lines = launch(folder, [])
    check_ending(status)
    lines = [re.sub(r"\x1b\[[0-9;]*m", "", line) for line in lines]
    for rule in SETTINGS["rules"]:
        found = [line for line in lines if re.search(rule["match"], line)]
        if found and (status == 0 or rule["verdict"] not in ("pass", "fallback")):
            if rule["verdict"] == "pass":
                return
            raise VerdictError(rule["verdict"], found[0].strip())
    if status != 0:
        crashed = status in (134, 139) or any("Traceback (most recent" in line for line in lines)
        raise VerdictError("crash" if crashed else "unsupported", f"it exited with status {status}")


def try_adapter(folder: Path) -> None:
    outputs = [{k: v for k, v in each.items() if k != "expected"} for each in SETTINGS["outputs"]]
    run = {"folder": str(folder), "model": "model.onnx", "inputs": SETTINGS["inputs"]}
    run["optimise"] = SETTINGS.get("optimise", False)
    status, lines = launch(folder, [SETTINGS["hello"], {"type": "run", **run, "outputs": outputs}])
    answers = [json.loads(line.partition(MARKER)[2]) for line in lines if MARKER in line]
    if not answers or "error" in answers[0]:
        raise VerdictError("error", "the toolchain did not load; is it installed for this Python?")
    answer = answers[-1]
    if "verdict" not in answer:
        check_ending(status)
        raise VerdictError("crash", f"it exited with status {status}")
    if answer["verdict"] != "pass":
        raise VerdictError(answer["verdict"], answer.get("message", ""))
    if answer["evidence"] != "compiled":
        check_outputs(folder, answer)
    for node in answer.get("on_cpu", []):
        if node.get("node") not in SETTINGS["glue"]:
            raise VerdictError("fallback", f"{node.get('op')}: {node.get('reason')}")


def check_outputs(folder: Path, answer: dict[str, Any]) -> None:
    sys.path.insert(0, str(HERE / "driver"))
    sys.dont_write_bytecode = True
    from repro_compare import check_part, find_difference

    actual = {output["name"]: output for output in answer["outputs"]}
    for output in SETTINGS["outputs"]:
        if "expected" in output:
            difference = find_difference(output["expected"], actual[output["name"]], folder)
            if not difference and SETTINGS.get("wrong_part", {}).get("output") == output["name"]:
                difference = check_part(
                    SETTINGS["wrong_part"], output["expected"], actual[output["name"]], folder
                )
            if difference:
                verdict = "inconclusive" if answer.get("doubt") else "mismatch"
                raise VerdictError(verdict, f"output '{output['name']}': {difference}")


def main() -> int:
    verdict, message = "pass", "it works"
    # Toolchains write beside the model, and some rewrite it.
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "case"
        shutil.copytree(HERE, folder, ignore=shutil.ignore_patterns("test_data_set_0"))
        try:
            (try_adapter if "hello" in SETTINGS else try_command)(folder)
        except VerdictError as error:
            verdict, message = error.args
    reported = SETTINGS["verdict"]
    print(f"\n{verdict}: {message}")
    if verdict == reported:
        print("The fault is there.")
        return 1
    if verdict in FAULTS:
        print(f"It still fails, though the report was of '{reported}'.")
        return 1
    if verdict not in ("pass", "fallback") or SETTINGS["on_board"]:
        where = ", which was seen on a board" if SETTINGS["on_board"] else ""
        print(f"This says nothing about the fault{where}.")
        return 2
    print("The fault is gone.")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception as failure:
        # Python's own status for this would be 1, which means that the fault is there.
        print(f"The script itself failed: {failure!r}")
        sys.exit(2)
