"""Compiles this bundle's parts with IREE, for this machine's CPU."""

from __future__ import annotations

import json
import os
import re
import tempfile
from pathlib import Path
from typing import Any

import onnx
from iree import compiler, runtime
from iree.compiler.tools.import_onnx import __main__ as importer

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> None:
    model = onnx.load(BUNDLE / part["model"])
    for value in model.graph.input:
        if value.name in part["inputs"]:
            element = value.type.tensor_type.elem_type
            shape = PLAN["tensors"][value.name]["shape"]
            value.type.CopyFrom(onnx.helper.make_tensor_type_proto(element, shape))
    onnx.save(model, "part.onnx")
    importer.main(importer.parse_arguments(["part.onnx", "--opset-version=17", "-o", "part.mlir"]))
    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-input-demote-f64-to-f32=false"]
    compiled = str(BUNDLE / part["compiled"])
    compiler.compile_file(
        "part.mlir", output_file=compiled, target_backends=["llvm-cpu"], extra_args=flags
    )


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    module = runtime.load_vm_flatbuffer_file(str(BUNDLE / part["compiled"]), driver="local-sync")
    names = module.vm_module.function_names
    main = module[next(name for name in names if not re.search(r"^__init$|\$async$", name))]
    results = main(*inputs.values())
    return [y.to_host() for y in (results if isinstance(results, tuple) else [results])]


if __name__ == "__main__":
    # The tool leaves files in the working folder.
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for each in PLAN["parts"]:
            if each["compiled"]:
                convert(each)
