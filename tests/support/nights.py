"""Toolchains whose faults change between versions, and reports with the contract's fields."""

import json

from support.tools import write_recipe


def write_version(folder, version, refuses=(), name="tool", **keys):
    """A recipe for `name`@`version`, which refuses any model that has one of the operators."""
    pattern = "|".join(refuses) or "no such operator"
    script = f'if grep -qE "{pattern}" "$0"; then echo refused; exit 1; fi'
    recipe = write_recipe(
        folder, name, version=version, command=["sh", "-c", script, "{model}"], **keys
    )
    return recipe.rename(folder / f"{name}-{version}.yaml")


def night(opgrid, *flags, status):
    return opgrid.submit("chain.onnx", "-t", "tool.yaml", "--no-reduce", *flags, status=status)


def bare_report(cases, models=None):
    """Each argument maps a name to its verdicts by toolchain. A case's id is its operator too."""

    def results(verdicts):
        return {toolchain: {"verdict": verdict} for toolchain, verdict in verdicts.items()}

    toolchains = dict.fromkeys(key for verdicts in cases.values() for key in verdicts)
    return {
        "format": 1,
        "run": "r",
        "toolchains": [{"id": toolchain} for toolchain in toolchains],
        "cases": [
            {"id": op, "op": op, "data": "d", "uses": [], "results": results(verdicts)}
            for op, verdicts in cases.items()
        ],
        "models": [
            {"name": name, "notes": [], "nodes": [], "results": results(verdicts)}
            for name, verdicts in (models or {}).items()
        ],
    }


def diff(opgrid, *arguments, status=None):
    return json.loads(opgrid.run("diff", *arguments, "--json", "-", status=status).stdout)


def subjects(changes):
    return sorted(change.get("op") or change["model"] for change in changes)
