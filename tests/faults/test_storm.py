"""A run goes through a seeded series of faults, and must give the matrix of an undisturbed one.

Beside it, one small `fix` or reduction after another must do so too.
"""

import hashlib
import json
import os
import random
import re
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cases import floats
from support.npu import save_model, write_npu
from support.storm import FAULTS, Storm, send
from support.tools import wait_until, write_chain, write_command

# Each job of the long run adds a byte to `progress`, and dawdles if it is ahead of the faults.
PACE = """
    import pathlib, time
    here, home = pathlib.Path(__file__).parent, pathlib.Path(os.environ["OPGRID_HOME"])
    if (home / "no-licence").exists() or ((home / "licence-for-conv").exists() and ops != ["Conv"]):
        raise SetupError("no licence")
    if "LeakyRelu" in ops and (here / "version").read_text() != "usual":
        time.sleep(0.5)
        raise UnsupportedError("this version has no LeakyRelu")
    if "LeakyRelu" in ops and (here / "allowance").exists():
        with open(here / "progress", "a") as progress:
            progress.write(".")
            if progress.tell() > (here / "allowance").stat().st_size:
                time.sleep(0.5)
"""
QUIRKS = """
    print("compiling", ops)
    if "Elu" in ops: raise UnsupportedError("no Elu")
    if "Split" in ops: raise UnsupportedError("no Split")
    if "Softsign" in ops: os.abort()
    if ops == ["Neg"]: raise UnsupportedError("nothing to do", "context")
    made = {node.output[0] for node in nodes if node.op_type == "Abs"}
    if any(node.op_type == "Exp" and made & set(node.input) for node in nodes):
        raise UnsupportedError("bad fusion")
"""
WRONG_TANH = "if ops == ['Tanh']: outputs = [-outputs[0]]"
CHECKER = """
    if test -e "$OPGRID_HOME/no-licence"; then echo "no licence"; exit 1; fi
    if grep -q LeakyRelu "$1" && test "$(< "$HERE/version")" != usual; then sleep 0.5; exit 1; fi
    if test -e "$HERE/allowance"; then
      printf . >> "$HERE/progress"
      (( $(stat -c %s "$HERE/progress") > $(stat -c %s "$HERE/allowance") )) && sleep 0.5
    fi
    if grep -q Sigmoid "$1"; then echo "cannot lower Sigmoid"; exit 1; fi
"""
# Each size gives new cases, which the cache does not have.
FUSED = """(float[{0}, 4] x) => (float[{0}, 4] y) {{
    a = Relu(x) b = Sigmoid(a) c = Abs(b) d = Exp(c) e = Sqrt(d) y = Relu(e)
}}"""
TO_FIX = """(float[{0}, 4] x) => (float[{0}, 2] y) {{
    a = Relu(x) unused, half = Split<axis = 1>(a) y = Sqrt(half)
}}"""
CASES_PER_MODEL = 100
# What differs between any two runs. The log of a crash has addresses in it, and a column that
# begins again finds its own results in the cache.
INCIDENTAL = {"run", "log", "seconds", "submitted", "ended", "cached", "fingerprint"}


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
    save_model(models, FUSED.format(1), name="fused.onnx")
    (folder / "version").write_text("usual")
    npu = write_npu(folder, PACE, QUIRKS, after=WRONG_TANH, watch=["version"])
    rules = [{"match": "no licence", "verdict": "error"}]
    return models, [npu, write_command(folder, CHECKER, "checker", watch=["version"], rules=rules)]


def digest_of(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def summarise(report):
    """The run's own notes tell of the faults."""
    return report and essence({**report, "notes": None})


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


def small_task(opgrid, number, *flags):
    """A fix for an even number, and otherwise a reduction. Returns the finished process."""
    model, report = opgrid.folder / f"small{number}.onnx", opgrid.folder / "small.json"
    fixed = opgrid.folder / "fixed.onnx"
    for file in (report, fixed):
        file.write_text("null")
    command = ("submit",) if number % 2 else ("fix", "-o", fixed)
    done = opgrid.run(*command, model, *flags, "--json", report)
    done.outcome = done.returncode, summarise(json.loads(report.read_text())), fixed.read_bytes()
    return done


def do_small_tasks(storm, opgrid, stop):
    outcomes = []
    while not stop.is_set():
        number = len(outcomes)
        graph = (FUSED if number % 2 else TO_FIX).format(number + 2)
        storm.uploads.add(digest_of(save_model(opgrid.folder, graph, name=f"small{number}.onnx")))
        done = small_task(opgrid, number, "-t", "tool@1", *storm.server)
        # It found no coordinator at all, or the model was lost after its run had ended.
        if done.returncode == 3 and not re.search("(?s)submitted run(?!.*fix again)", done.stderr):
            continue
        outcomes.append(done)
    return outcomes


def weather(storm, opgrid, models, jobs, faults):
    """Returns the report, the small tasks, and the faults that struck before the run had ended."""
    folder = opgrid.folder
    progress, allowance = folder / "progress", folder / "allowance"
    progress.touch()
    allowance.touch()
    storm.uploads.update(map(digest_of, models.iterdir()))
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

            small = background.submit(do_small_tasks, storm, opgrid, ended)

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
    return json.loads((folder / "stormy.json").read_text()), small.result(), struck


@pytest.mark.parametrize(
    ("jobs", "faults", "seed"),
    [
        (600, len(FAULTS) + 3, 1),
        *(pytest.param(3000, 200, seed, marks=pytest.mark.all_faults) for seed in range(1, 6)),
    ],
)
def test_faults_change_no_cell(opgrid, jobs, faults, seed):
    models, recipes = write_workload(opgrid.folder, jobs)
    calm = opgrid.submit(models, "-t", recipes[0], "-t", recipes[1], status=1).report
    cells = [each for row in calm["cases"] + calm["models"] for each in row["results"].values()]
    assert len(cells) >= jobs
    assert {cell["verdict"] for cell in cells} == {"pass", "unsupported", "mismatch", "crash"}
    assert any(cell["via"] == "wrapped" for cell in cells)
    assert any("culprit" in cell for cell in cells)

    (opgrid.folder / "farm").mkdir()
    storm = Storm(opgrid.folder / "farm", recipes, random.Random(seed))
    try:
        stormy, small, struck = weather(storm, opgrid, models, jobs, faults)
    finally:
        storm.stop()
    print(f"seed {seed}, {len(cells)} cells, {len(small)} small tasks:", dict(Counter(struck)))
    assert len(struck) > faults
    assert summarise(stormy) == summarise(calm)
    assert small
    for number, done in enumerate(small):
        assert done.returncode == number % 2, done.stdout + done.stderr
        assert done.outcome == small_task(opgrid, number, "-t", recipes[0]).outcome
