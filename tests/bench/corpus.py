"""The public test models, as a suite for opgrid and as ready-made files for its peers."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from measuring import on_all_cores, quietly, timed
from onnx import helper

from support.cases import Folder
from support.program import PROGRAM


@dataclass
class Model:
    path: Path
    options: list[str]

    def settings(self, kind):
        pairs = zip(self.options[::2], self.options[1::2], strict=True)
        return dict(setting.split("=") for flag, setting in pairs if flag == f"--{kind}")


@dataclass
class ReadyMade:
    """A case or a whole model, with `inputs.npz` and `outputs.npz` in `folder`."""

    model: Path
    folder: Path
    # For a case, its first use.
    source: Path | None = None
    path: str = ""


def list_models(folder, *names):
    with open(folder / "models" / "SOURCES.tsv") as sources:
        rows = list(csv.DictReader(sources, delimiter="\t"))
    models = [Model(folder / "models" / r["file"], r["typical_options"].split()) for r in rows]
    return [model for model in models if not names or model.path.stem in names]


def write_suite(folder, models):
    entries = [
        {"path": str(model.path), **{kind: model.settings(kind) for kind in ("shape", "value")}}
        for model in models
    ]
    (folder / "corpus.yaml").write_text(json.dumps({"models": entries}))
    return folder / "corpus.yaml"


def copy_apart(folder, models, copies):
    """The producer is part of a case's id, so no copy shares one. Nor its weights."""
    for copy in range(copies):
        for model in models:
            proto = onnx.load(model.path)
            proto.producer_name += f" {copy}"
            for tensor in proto.graph.initializer:
                if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
                    values = onnx.numpy_helper.to_array(tensor) * np.float32(1 - copy / 1000)
                    tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
            onnx.save(proto, path := folder / f"{copy}-{model.path.name}")
            yield Model(path, model.options)


def shard(folder, models):
    """Returns the seconds that it takes."""

    def shard_one(model):
        output = folder / model.path.stem
        quietly(PROGRAM, "shard", model.path, *model.options, "-o", output).check_returncode()

    return timed(on_all_cores, shard_one, models)[0]


def _save(folder, inputs, outputs):
    for name, values in (("inputs", inputs), ("outputs", outputs)):
        np.savez(folder / name, **{k: v for k, v in values.items() if isinstance(v, np.ndarray)})


def make_cases(folder, models):
    shard(folder, models)
    cases = {}
    for model in models:
        output = folder / model.path.stem
        for entry in json.loads((output / "manifest.json").read_text())["cases"]:
            if entry["id"] in cases:
                continue
            case = Folder(output / entry["id"])
            names = [info.name for info in case.model.graph.output]
            _save(case.path, case.inputs, dict(zip(names, case.outputs, strict=False)))
            first_use = entry["uses"][0]["path"]
            cases[entry["id"]] = ReadyMade(
                case.path / "model.onnx", case.path, model.path, first_use
            )
    return list(cases.values())


def make_whole(folder, model):
    """With inputs of the right shapes, and nothing to compare."""
    graph, rng = onnx.load(model.path).graph, np.random.default_rng(0)
    weights = {tensor.name for tensor in graph.initializer}
    inputs = {}
    for info in (info for info in graph.input if info.name not in weights):
        declared = info.type.tensor_type
        given = model.settings("shape").get(info.name)
        shape = (
            json.loads(f"[{given}]")
            if given
            else [size.dim_value or 1 for size in declared.shape.dim]
        )
        value = float(model.settings("value").get(info.name, "nan"))
        values = rng.uniform(0, 1, shape) if np.isnan(value) else np.full(shape, value)
        inputs[info.name] = np.asarray(values, helper.tensor_dtype_to_np_dtype(declared.elem_type))
    (output := folder / f"whole-{model.path.stem}").mkdir()
    _save(output, inputs, {})
    return ReadyMade(model.path, output)
