"""What a user waits for on an NPU toolchain, beside one conversion by the vendor's tool."""

import json
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from measuring import print_row, python_of, quietly, timed

PEERS = Path(__file__).with_name("peers")
RKNN, HORIZON = "rknn@2.3.2:rk3588", "horizon@1.24.3:bayes-e"


def convert(settings, toolchain, model):
    """The seconds of a plain script, with the one thread that opgrid gives a toolchain."""
    folder, python = settings.folder(), python_of(toolchain)
    np.save(folder / "x.npy", np.random.default_rng(0).random((1, 3, 320, 320), np.float32))
    script = PEERS / f"convert_{toolchain.partition('@')[0]}.py"
    environment = {"OMP_NUM_THREADS": "1", "PATH": f"{python.parent}:{os.environ['PATH']}"}
    options = {"cwd": folder, "env": {**os.environ, **environment}}
    seconds, done = timed(quietly, python, script, model, "x.npy", **options)
    done.check_returncode()
    return seconds


def edit_one_node(model, folder):
    """Changes a Sigmoid in the middle, and so the data of half of the model's cases."""
    proto = onnx.load(model)
    sigmoids = [node for node in proto.graph.node if node.op_type == "Sigmoid"]
    sigmoids[len(sigmoids) // 2].op_type = "Relu"
    onnx.save(proto, folder / model.name)
    return folder / model.name


def seconds_of(opgrid, *arguments):
    seconds, done = timed(opgrid.run, *arguments)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return seconds


def seconds_to_fix(opgrid, model, toolchain, state):
    flags = ("-t", toolchain, "-o", "fixed.onnx", "--json", "fix.json")
    seconds = seconds_of(opgrid, "fix", model, *flags)
    assert json.loads((opgrid.folder / "fix.json").read_text())["state"] == state
    return seconds


def time_commands(settings, toolchain, model):
    """Gives each row's name and seconds."""
    flags, opgrid = ("-t", toolchain), settings.opgrid()
    yield (
        "`--only models`",
        seconds_of(settings.opgrid(), "submit", model, *flags, "--only", "models"),
    )
    yield "The full matrix", seconds_of(opgrid, "submit", model, *flags)
    yield "`fix` with nothing to do", seconds_to_fix(opgrid, model, toolchain, "not_needed")
    edited = edit_one_node(model, opgrid.folder)
    yield "`submit` after an edit", seconds_of(opgrid, "submit", edited, *flags)


def measure(settings, toolchain, model, original=None):
    """`original` is the model in an opset that the toolchain refuses."""
    rows = defaultdict(list)
    for _ in range(settings.runs):
        theirs = convert(settings, toolchain, model)
        times = dict(time_commands(settings, toolchain, model))
        if original:
            opgrid = settings.opgrid()
            times["The full matrix at opset 17"] = seconds_of(
                opgrid, "submit", original, "-t", toolchain
            )
            times["`fix` of the opset"] = seconds_to_fix(opgrid, original, toolchain, "fixed")
        for work, ours in times.items():
            rows[work].append((ours, theirs))
    for work, pairs in rows.items():
        print_row(f"{work}, `{toolchain}`", "one conversion", pairs, ours_over_theirs=True)


def rknn(settings):
    measure(settings, RKNN, settings.models / "npu/yolov5n.onnx")


def horizon(settings):
    original, opgrid = settings.models / "npu/yolov5n.onnx", settings.opgrid()
    opgrid.run("edit", original, "-o", "yolov5n.onnx", "--opset", "11", status=0)
    measure(settings, HORIZON, opgrid.folder / "yolov5n.onnx", original)


def cached_night(settings):
    inputs = settings.models / "npu"
    names = ("input_ids", "attention_mask", "token_type_ids")
    minilm = {
        "path": hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
        "input": {name: str(inputs / f"minilm.{name}.npy") for name in names},
    }
    toolchains = [f"rknn@{v}:rk3588{kind}" for v in ("2.3.2", "2.5.0") for kind in ("", "+int8")]
    list(map(python_of, toolchains))
    suite = {"toolchains": toolchains, "models": [str(inputs / "yolov5n.onnx"), minilm]}
    pairs = []
    for _ in range(settings.runs):
        opgrid = settings.opgrid()
        (opgrid.folder / "night.yaml").write_text(json.dumps(suite))
        night = ("submit", "--suite", "night.yaml", "--baseline", "last")
        first = seconds_of(opgrid, *night)
        pairs.append((timed(opgrid.run, *night, status=0)[0], first))
    print_row(
        "A cached night on four RKNN columns", "its first night", pairs, ours_over_theirs=True
    )
