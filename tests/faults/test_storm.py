"""A run goes through a seeded series of faults, and must give the matrix of an undisturbed one.

$OPGRID_FAULT_SEED picks another series.
"""

import json
import os
import random
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cases import floats
from support.npu import save_model, write_npu
from support.storm import FAULTS, Storm, send
from support.tools import wait_until, write_chain, write_command

# Each job adds a byte to `progress`, and dawdles if it is ahead of the faults.
PACE = """
    import pathlib, time
    here = pathlib.Path(__file__).parent
    if (here / "allowance").exists():
        with open(here / "progress", "a") as progress:
            progress.write(".")
            if progress.tell() > (here / "allowance").stat().st_size:
                time.sleep(0.5)
"""
QUIRKS = """
    if "Elu" in ops: raise UnsupportedError("no Elu")
    if "Softsign" in ops: os.abort()
    if ops == ["Neg"]: raise UnsupportedError("nothing to do", "context")
"""
WRONG_TANH = "if ops == ['Tanh']: outputs = [-outputs[0]]"
CHECKER = """
    if test -e "$HERE/allowance"; then
      printf . >> "$HERE/progress"
      (( $(stat -c %s "$HERE/progress") > $(stat -c %s "$HERE/allowance") )) && sleep 0.5
    fi
    if grep -q Sigmoid "$1"; then echo "cannot lower Sigmoid"; exit 1; fi
"""
CASES_PER_MODEL = 100
# What differs between any two runs. The log of a crash has addresses in it.
INCIDENTAL = {"run", "log", "seconds", "submitted", "ended"}


def write_workload(folder, jobs):
    models = folder / "models"
    models.mkdir()
    write_chain(models, "quirks.onnx", ("Relu", "Tanh", "Sigmoid", "Neg", "Elu", "Softsign"))
    heavy = "(float[1, 1000] x) => (float[1, 2000] y) { y = MatMul(x, w) }"
    save_model(models, heavy, name="heavy.onnx", w=floats(1000, 2000))
    for first in range(0, jobs // 2, CASES_PER_MODEL):
        nodes = " ".join(
            f"v{index + 1} = LeakyRelu<alpha = {1 - (first + index) / 1e5}>(v{index})"
            for index in range(CASES_PER_MODEL)
        )
        graph = f"(float[8] v0) => (float[8] v{CASES_PER_MODEL}) {{ {nodes} }}"
        save_model(models, graph, name=f"chain{first}.onnx")
    npu = write_npu(folder, PACE, QUIRKS, after=WRONG_TANH)
    return models, [npu, write_command(folder, CHECKER, "checker")]


def essence(report):
    if isinstance(report, dict):
        return {key: essence(value) for key, value in report.items() if key not in INCIDENTAL}
    return list(map(essence, report)) if isinstance(report, list) else report


def submit_through_faults(storm, opgrid, models):
    """Kills the client, then cuts the link, then kills the coordinators, each in mid-upload."""
    arguments = ("submit", models, "-t", "tool@1", "-t", "checker@1", *storm.server, "--detach")
    relay, struck = storm.to_coordinators, []
    storm.await_coordinators()
    relay.trap(2_000_000, lambda: doomed.kill())
    with opgrid.start(*arguments) as doomed:
        assert doomed.wait() == -signal.SIGKILL

    def kill_coordinators():
        struck.append("coordinators killed in an upload")
        storm.kill_both_coordinators()

    def cut():
        struck.append("link cut in an upload")
        relay.cut()
        relay.trap(4_000_000, kill_coordinators)

    relay.trap(2_000_000, cut)
    run = opgrid.run(*arguments, status=0).stdout.strip()
    storm.acknowledged_size = storm.append_only_file().stat().st_size
    return run, ["client killed in an upload", *struck]


def disturb_graph_work(storm, work, stop):
    """Kills a child that does this work, and the next time the coordinator that it belongs to."""

    def find_child():
        for coordinator in storm.coordinators:
            for pid in coordinator.children(f"opgrid-graph {work}"):
                # Held, so that it cannot finish before the blow.
                if send(pid, signal.SIGSTOP):
                    return coordinator, pid
        return stop.is_set()

    struck = []
    while len(struck) < 2 and (found := wait_until(find_child, 3600)) is not True:
        coordinator, pid = found
        if struck:
            coordinator.restart(signal.SIGKILL, 0)
        send(pid, signal.SIGKILL)
        struck.append(f"{'coordinator' if struck else 'child'} killed in '{work}'")
    return struck


def weather(storm, opgrid, models, jobs, faults):
    """Returns the report, and the faults that struck before the run had ended."""
    folder = opgrid.folder
    progress, allowance = folder / "progress", folder / "allowance"
    progress.touch()
    allowance.touch()
    ended = threading.Event()
    with ThreadPoolExecutor() as background:
        try:
            watchers = [
                background.submit(disturb_graph_work, storm, work, ended)
                for work in ("shard", "derive")
            ]
            run, struck = submit_through_faults(storm, opgrid, models)
            # As in kill_client.
            storm.await_coordinators()
            storm.client = storm.opgrid(
                "client", "report", run, "--wait", *storm.server, "--json", folder / "stormy.json"
            )

            count = faults - len(struck)
            series = [FAULTS[index % len(FAULTS)] for index in range(count)]
            storm.chance.shuffle(series)
            wait_until(storm.client.log.read_text)
            for index, fault in enumerate(series):
                due = int(0.8 * jobs * (index + 1) / count)
                os.truncate(allowance, due + 20)
                wait_until(lambda due=due: progress.stat().st_size >= due, 300)
                storm.client.recover()
                fault(storm)
                struck.append(fault.__name__)
            os.truncate(allowance, 100 * jobs)
            assert storm.client.process.wait(600) == 1, storm.client.log.read_text()
        finally:
            ended.set()
    assert all(watcher.result() for watcher in watchers)
    struck += [fault for watcher in watchers for fault in watcher.result()]
    return json.loads((folder / "stormy.json").read_text()), struck


@pytest.mark.parametrize(
    ("jobs", "faults"), [(600, 17), pytest.param(5000, 100, marks=pytest.mark.all_faults)]
)
def test_faults_change_no_cell(opgrid, jobs, faults):
    models, recipes = write_workload(opgrid.folder, jobs)
    calm = opgrid.submit(models, "-t", recipes[0], "-t", recipes[1], status=1).report
    cells = [each for row in calm["cases"] + calm["models"] for each in row["results"].values()]
    assert len(cells) >= jobs
    assert {cell["verdict"] for cell in cells} == {"pass", "unsupported", "mismatch", "crash"}
    assert any(cell["via"] == "wrapped" for cell in cells)

    seed = int(os.environ.get("OPGRID_FAULT_SEED", "1"))
    (opgrid.folder / "farm").mkdir()
    storm = Storm(opgrid.folder / "farm", recipes, random.Random(seed))
    try:
        stormy, struck = weather(storm, opgrid, models, jobs, faults)
    finally:
        storm.stop()
    print(f"seed {seed}, {len(cells)} cells:", dict(Counter(struck)))
    assert len(struck) > faults
    assert essence(stormy) == essence(calm)
