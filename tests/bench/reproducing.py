"""Checks a finding outside opgrid, with the short.py that calls only the vendor's API."""

import math
import re
import shutil
import subprocess

from support.program import installed_python

SECONDS = 120


def reproduces(opgrid, run, toolchain, subject, result, whole=False):
    """The reproducer and what it printed stay in the folder `drawn`."""
    folder = opgrid.folder / "drawn" / f"{toolchain}-{subject}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(exist_ok=True)
    opgrid.run("repro", run, subject, *(["--whole"] if whole else []), "-o", folder, status=0)
    log = folder.with_name(f"{folder.name}.txt")
    command = [installed_python(toolchain), "short.py"]
    with open(log, "w") as file:
        try:
            options = {"stdout": file, "stderr": file, "timeout": SECONDS}
            status = subprocess.run(command, cwd=folder, check=False, **options).returncode
        except subprocess.TimeoutExpired:
            status = None
    return is_same_fault(result, status, log.read_text(errors="replace"))


def is_same_fault(result, status, log):
    """Strict, so read the log of each that it denies."""
    if result["verdict"] == "timeout" or status is None:
        return result["verdict"] == "timeout" and status is None
    if result["verdict"] == "crash" and (status < 0 or "died with <Signals" in log):
        return True
    if result["verdict"] in ("crash", "unsupported"):
        # An adapter may put the name of a step or of an exception first.
        line = result["message"].strip().partition("\n")[0]
        words = re.findall(r"\w+", re.sub(r"^[\w ]+: (?=\S)", "", line))
        return status != 0 and set(words) <= set(re.findall(r"\w+", log))
    if shapes := re.search(r"its shape is (\[.*?\]), not (\[.*?\])", result["message"]):
        return "has the shape {} expected {}".format(*shapes.groups()) in log
    differences = [float(each) for each in re.findall(r"^largest difference (\S+)", log, re.M)]
    if not all(map(math.isfinite, differences)):
        return bool(re.search(r"\b(nan|inf)", result["message"], re.I))
    # It may be larger, since opgrid passes over the elements that a tie or a threshold decides.
    reported = float(result.get("figures", {}).get("largest_error", 0))
    return 0 < reported * 0.99 <= max(differences, default=0)
