"""Lists the names that users' programs and files rely on, by asking the built programs."""

import re
import subprocess

from support.farm import free_port
from support.program import PROGRAM
from support.prometheus import fetch
from support.rpc import Api
from support.scripted_worker import ScriptedWorker, submit
from support.tools import wait_until, write_chain

# Images and service files start the last two directly.
PROGRAMS = ("opgrid", "opgrid-coordinator", "opgrid-worker")

# Each is a file with an unknown key in one place. The complaint lists the keys of that place.
UNKNOWN = "{no_such_key_anywhere: 1}"
YAML_PLACES = {
    "recipe": {
        "": "?",
        "board.": "board: ?",
        "board.rules.": "board: {rules: [?]}",
        "install.": "install: ?",
        "opsets.": "opsets: ?",
        "pack.": "pack: ?",
        "rules.": "rules: [?]",
        "variants.": "variants: {a: ?}",
    },
    "suite": {
        "": "?",
        "models.": "models: [?]",
        "models.variants.": "models: [{variants: [?]}]",
        "toolchains.": "toolchains: [?]",
    },
    "boards": {"": "?", "boards.": "boards: [?]", "defaults.": "defaults: ?"},
}


def _list_command(program, *command):
    text = subprocess.check_output([PROGRAM.with_name(program), *command, "--help"], text=True)
    text = text.partition("\nExample")[0]
    name = " ".join((program, *command))
    yield name
    # After a flag's names comes the form of its value, if it takes one, or else prose.
    flags = r"^(?:  (-\w),? +| {10})(--[\w-]+(?:, +--[\w-]+)*)?( (?![A-Z][a-z])\S)?"
    for short, long, value in re.findall(flags, text, re.MULTILINE):
        for flag in re.findall(r"[\w-]+", f"{short} {long}"):
            yield f"{name} {flag}{' VALUE' if value else ''}"
    for variable in re.findall(r"\bOPGRID_\w+", text):
        yield f"{name} ${variable}"
    for inner in re.findall(r"^  ([a-z][\w-]*)", text.partition("SUBCOMMANDS:")[2], re.MULTILINE):
        yield from _list_command(program, *command, inner)


def list_commands(opgrid):
    """Commands, flags, variables, and the rewrites that `fix --without` takes."""
    complaint = opgrid.run("fix", "m.onnx", "-t", "t@1", "-o", "o", "--without", "?", status=2)
    rewrites = re.search(r"\{(.*)\}", complaint.stderr)[1].split(",")
    return {line for program in PROGRAMS for line in _list_command(program)} | {
        f"opgrid fix --without {rewrite}" for rewrite in rewrites
    }


def list_toolchains(opgrid):
    """Every full id. A recipe that takes any target has the target TARGET."""
    ids = set()
    for line in opgrid.run("toolchains", status=0).stdout.splitlines():
        if match := re.match(r"([\w.-]+@[\w.-]+)(:TARGET)?(?:\[\+(\S+)\])?", line):
            name, target, variants = match.groups("")
            listed = re.search(r"\(targets: (.*?)\)", line)
            targets = [f":{each}" for each in listed[1].split(", ")] if listed else [target]
            endings = ["", *(f"+{each}" for each in variants.split("|") if each)]
            ids |= {name + target + ending for target in targets for ending in endings}
    return ids


def list_yaml_keys(opgrid):
    model = write_chain(opgrid.folder)
    (opgrid.folder / "board.yaml").write_text(
        "{name: b, version: 1, board: {run: 'true', versions: 'true'}}"
    )
    arguments = {
        "recipe": (model, "-t", "probe.yaml"),
        "suite": ("--suite", "probe.yaml"),
        "boards": (model, "-t", "board.yaml", "--boards", "probe.yaml"),
    }
    keys = set()
    for kind, places in YAML_PLACES.items():
        for place, text in places.items():
            (opgrid.folder / "probe.yaml").write_text(text.replace("?", UNKNOWN))
            complaint = opgrid.run("submit", *arguments[kind], status=2).stderr
            listed = re.search(r"no_such_key_anywhere: .*the keys here are (.*)", complaint)
            assert listed, complaint
            keys |= {f"{kind} {place}{key}" for key in listed[1].split(", ")}
    return keys


def _parse_metrics(page):
    series = set(re.findall(r"^# TYPE (opgrid_.*)", page, re.MULTILINE))
    for name, labels in re.findall(r"^(opgrid_\w+)(\S*)", page, re.MULTILINE):
        # Queries spell out states and verdicts. Other values are the user's own names.
        shown = [
            f"{label}={value}" if label in {"state", "verdict"} else label
            for label, value in re.findall(r'(\w+)="(.*?)"', labels)
        ]
        series.add(f"{name}{{{','.join(sorted(shown))}}}")
    return series


def list_metrics(farm):
    """Each metric's type, and its series' labels, on a farm where every metric has a value."""
    address = f"127.0.0.1:{free_port()}"
    farm.start_coordinator("--metrics", address)
    with Api(farm.address) as api:
        chain = write_chain(farm.folder)
        night = {"suite": "nightly", "baseline_run": "last", "no_cache": True}
        ScriptedWorker(api).finish(submit(api, chain, **night))
        # Tanh is fixed and Neg regresses.
        worker = ScriptedWorker(api, refused="Neg")
        worker.finish(submit(api, chain, **night))
        submit(api, chain, no_cache=True)
        wait_until(worker.lease)
        board = {"name": "rock", "state": "BOARD_STATE_QUARANTINED"}

        def scrape():
            worker.beat()
            api.call("Heartbeat", worker={"id": "lab", "host": "lab", "boards": [board]})
            series = _parse_metrics(fetch(f"http://{address}/metrics"))
            # Those of ended runs follow a moment later.
            return series if any(each.startswith("opgrid_fixes{") for each in series) else None

        return wait_until(scrape)
