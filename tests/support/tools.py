"""Toolchains that misbehave on request, and a model whose operators trigger them."""

import json
import os
import sys
import textwrap
import time
from pathlib import Path

import onnx

from support.cases import model_from

# Only a single case holds this operator alone; the whole model also holds the Relu.
ONLY_TANH = 'grep -q Tanh "$1" && ! grep -q Relu "$1"'


def write_chain(folder, name="chain.onnx", ops=("Relu", "Tanh", "Sigmoid", "Neg")):
    """A model of unary operators, one after another, each node named after its operator."""
    values = ["x", *(f"v{index}" for index in range(1, len(ops))), "y"]
    nodes = " ".join(
        f"[{op.lower()}] {output} = {op}({source})"
        for op, source, output in zip(ops, values, values[1:], strict=False)
    )
    onnx.save(model_from(f"(float[2, 3] x) => (float[2, 3] y) {{ {nodes} }}"), folder / name)
    return folder / name


def write_recipe(folder, name="tool", **keys):
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({"name": name, "version": "1", **keys}))
    return path


def write_command(folder, script, name="tool", **keys):
    """A shell script as a toolchain. `$1` is the model, and `$HERE` the test's folder."""
    (folder / f"{name}.sh").write_text(textwrap.dedent(script))
    command = ["bash", f"{{here}}/{name}.sh", "{model}"]
    return write_recipe(folder, name, command=command, environment={"HERE": str(folder)}, **keys)


ADAPTER = """
import os, sys, time
from pathlib import Path
import onnx
from onnx.reference import ReferenceEvaluator
from opgrid_adapter import *

HERE = Path(__file__).parent

class Adapter:
    def __init__(self, settings):
        self.seen = []
        with open(HERE / "starts", "a") as starts:
            print(os.getpid(), file=starts)

    def run(self, case):
        model = onnx.load(case.model)
        op = "+".join(node.op_type for node in model.graph.node)
        self.seen.append(op)
        (name,) = case.output_types
        (y,) = ReferenceEvaluator(model).run(None, case.inputs)
        extras = {{}}
        with case.stage("run", ValueError):
{twist}
        return Accepted("executed", {{name: y}}, **extras)

serve(Adapter)
"""


def write_adapter(folder, twist="pass", name="tool", **keys):
    """A correct adapter, but for `twist`: code that sees `op`, and may change `y` and `extras`."""
    source = ADAPTER.format(twist=textwrap.indent(textwrap.dedent(twist), " " * 12))
    (folder / f"{name}.py").write_text(source)
    return write_recipe(folder, name, adapter=[sys.executable, f"{{here}}/{name}.py"], **keys)


def results_by_op(report, toolchain="tool@1"):
    """For models with one case per operator."""
    return {case["op"]: case["results"][toolchain] for case in report["cases"]}


def verdicts_by_op(report, toolchain="tool@1"):
    return {op: result["verdict"] for op, result in results_by_op(report, toolchain).items()}


def only(op, verdict):
    """The chain's verdicts when one operator fails."""
    return {**dict.fromkeys(("Relu", "Tanh", "Sigmoid", "Neg"), "pass"), op: verdict}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def processes_of(home):
    """The command line, by process id, of everything that inherited this $OPGRID_HOME."""
    setting = os.fsencode(f"OPGRID_HOME={home}")
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            # Redis overwrites its environment with its title, but works in the farm's folder.
            is_ours = setting in (process / "environ").read_bytes().split(b"\0")
            if is_ours or (process / "cwd").resolve().is_relative_to(home):
                found[int(process.name)] = (process / "cmdline").read_text().replace("\0", " ")
        except OSError:
            continue
    return found
