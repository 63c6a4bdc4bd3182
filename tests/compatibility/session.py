"""A user's commands, on the files in user_files/. The release ran them, and the tests do again."""

import json
import shutil
import sys
from pathlib import Path

import onnx

from support.cases import model_from
from support.tools import write_chain

RELU = "(float[n, 3] x) => (float[n, 3] y) { [relu] y = Relu(x) }"
SPLIT = """(float[2, 4] x) => (float[2, 2] y) {
    [halve] unused, half = Split <axis = 1> (x)
    [last] y = Neg(half)
}"""
SUITE = ("--suite", "suite.yaml")


def write_user_files(folder):
    shutil.copytree(Path(__file__).with_name("user_files"), folder, dirs_exist_ok=True)
    (folder / "python").symlink_to(sys.executable)
    (models := folder / "models").mkdir()
    onnx.save(model_from(RELU), models / "relu.onnx")
    onnx.save(model_from(SPLIT, opset=11), models / "split.onnx")
    for ops in (("Tanh", "Neg"), ("Sigmoid",), ("Abs",), ("Exp",), ("Floor",)):
        write_chain(models, f"{ops[0].lower()}.onnx", ops)


def run_session(opgrid):
    """Leaves each command's JSON in `out/`, beside the second night's CSV."""
    write_user_files(opgrid.folder)
    (out := opgrid.folder / "out").mkdir()

    def run(name, *arguments, status):
        opgrid.run(*arguments, "--json", f"out/{name}.json", status=status)

    run("first-night", "submit", *SUITE, status=1)
    # The new version fixes Tanh and breaks Sigmoid.
    upgrade = ("-t", "api-2.yaml:chip+fast", "--baseline", "last")
    run("second-night", "submit", *SUITE, *upgrade, "--csv", "out/second-night.csv", status=1)
    run("diff", "diff", "out/first-night.json", "out/second-night.json", status=1)
    fix = ("fix", "models/split.onnx", "-t", "api-1.yaml:chip+fast", "-o", "fixed.onnx")
    run("fix", *fix, status=0)
    inspected = opgrid.run("inspect", "models/split.onnx", "--json", status=0)
    (out / "inspect.json").write_text(inspected.stdout)
    opgrid.run("shard", "models/split.onnx", "-o", "cases", status=0)
    shutil.copy(opgrid.folder / "cases/manifest.json", out)
    return out


def load(file):
    return json.loads(file.read_text())


def _fields(value, path):
    if isinstance(value, dict):
        yield f"{path} object"
        for key, inner in value.items():
            yield from _fields(inner, f"{path}.{key}")
    elif isinstance(value, list):
        yield f"{path} array"
        for inner in value:
            yield from _fields(inner, f"{path}[]")
    elif value is None:
        yield path
    else:
        yield f"{path} { {str: 'string', bool: 'boolean'}.get(type(value), 'number') }"


def list_fields(file):
    """The path and type of every field of a JSON file. A null has only its path."""
    return set(_fields(load(file), ""))


def verdicts(report):
    """By case id or model name, and toolchain."""
    return {
        (entry[key], toolchain): result["verdict"]
        for kind, key in (("cases", "id"), ("models", "name"))
        for entry in report[kind]
        for toolchain, result in entry["results"].items()
    }
