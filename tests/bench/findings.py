"""Looks for false alarms on the public models, in two ways.

It lists the failing cases of models that work. Then it draws findings at random, and runs each
one's short.py, which uses only the vendor's API.
"""

import argparse
import json
import os
import random
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import corpus
from reproducing import reproduces

from support.program import TEST_MODELS, Opgrid

TOOLCHAINS = [
    *("opencv@4.6.0", "opencv@4.10.0", "opencv@4.13.0", "opencv@5.0.0"),
    *("onnxruntime@1.15.1", "onnxruntime@1.26.0"),
    *("openvino@2026.4.1", "mnn@3.6.1", "ncnn@1.0.20261020"),
]
FINDINGS = ("unsupported", "mismatch", "crash", "timeout")


class Cell(NamedTuple):
    toolchain: str
    run: str
    # A case's id, or a model's name.
    subject: str
    op: str
    models: set[str]
    result: dict

    @property
    def verdict(self):
        return self.result["verdict"]

    def row(self, *more):
        cells = (self.toolchain, self.subject, self.op or "whole model", self.verdict, *more)
        return f"| {' | '.join(cells)} |"


def submit(opgrid, suite, toolchain, jobs):
    """The report of a finished run that is already in the folder is used as it is."""
    path = opgrid.folder / f"{toolchain}.json"
    if not path.exists() or json.loads(path.read_text())["state"] != "finished":
        options = ("--no-reduce", "--jobs", jobs, "--json", path)
        done = opgrid.run("submit", "--suite", suite, "-t", toolchain, *options, timeout=None)
        assert path.exists(), done.stderr
    report = json.loads(path.read_text())
    for gap in report["gaps"]:
        print(f"{toolchain} is incomplete: {gap}")
    for entry in report["cases"] + report["models"]:
        if result := entry["results"].get(toolchain):
            subject = entry.get("id") or entry["name"]
            models = {use["model"] for use in entry.get("uses", [])}
            yield Cell(toolchain, report["run"], subject, entry.get("op", ""), models, result)


def print_contradictions(cells):
    whole = [cell for cell in cells if not cell.op]
    works = {(c.toolchain, c.subject) for c in whole if c.verdict in ("pass", "fallback")}
    print(f"\n{len(works)} of {len(whole)} whole models work. Their failing cases, and all errors:")
    for cell in cells:
        models = sorted(model for model in cell.models if (cell.toolchain, model) in works)
        if cell.verdict == "error" or (models and cell.verdict in FINDINGS):
            print(cell.row(", ".join(models), " ".join(cell.result["message"].split())[:120]))
    alone = sum(cell.result.get("only_alone", False) for cell in cells)
    print(f"{alone} more cases fail alone, and opgrid excused them because their model works")


def print_draw(opgrid, cells, count, seed):
    findings = [cell for cell in cells if cell.verdict in FINDINGS]
    findings.sort(key=lambda cell: (cell.toolchain, cell.subject))
    drawn = random.Random(seed).sample(findings, min(count, len(findings)))
    print(f"\n{len(drawn)} of {len(findings)} findings, and whether short.py shows the same fault:")
    same = 0
    for cell in drawn:
        is_same = reproduces(
            opgrid, cell.run, cell.toolchain, cell.subject, cell.result, not cell.op
        )
        same += is_same
        print(cell.row("yes" if is_same else "NO"), flush=True)
    print(f"{same} of {len(drawn)} do")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchains", nargs="*", default=TOOLCHAINS, help="those on the CPU")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=14)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--keep", type=Path, help="a folder for the reports, reproducers and logs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        opgrid = Opgrid((options.keep or Path(scratch)).resolve())
        opgrid.folder.mkdir(parents=True, exist_ok=True)
        suite = corpus.write_suite(opgrid.folder, corpus.list_models(TEST_MODELS))
        cells = []
        for toolchain in options.toolchains:
            column = list(submit(opgrid, suite, toolchain, options.jobs))
            print(toolchain, dict(Counter(cell.verdict for cell in column)), flush=True)
            cells += column
        print_contradictions(cells)
        print_draw(opgrid, cells, options.count, options.seed)


if __name__ == "__main__":
    main()
