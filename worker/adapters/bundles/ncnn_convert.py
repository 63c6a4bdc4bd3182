"""Converts this bundle's parts for ncnn, with pnnx."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import ncnn
import numpy as np

BUNDLE = Path(__file__).resolve().parent
PLAN = json.loads((BUNDLE / "bundle.json").read_bytes())


def convert(part: dict[str, Any]) -> None:
    shutil.copy(BUNDLE / part["model"], "model.onnx")
    samples = [shutil.copy(BUNDLE / x, f"{at}.npy") for at, x in enumerate(part["inputs"].values())]
    # The package's Python side needs torch; its executable does not.
    pnnx = str(metadata.distribution("pnnx").locate_file("pnnx/pnnx"))
    subprocess.run([pnnx, "model.onnx", "fp16=0", f"input={','.join(samples)}"], check=True)
    for made, suffix in (".ncnn.param", ".param"), (".ncnn.bin", ".bin"), ("_ncnn.py", ".pnnx.py"):
        shutil.move(f"model{made}", (BUNDLE / part["compiled"]).with_suffix(suffix))


def run(part: dict[str, Any], inputs: dict[str, Any]) -> Any:
    net, compiled = ncnn.Net(), BUNDLE / part["compiled"]
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.opt.use_bf16_storage = False
    assert net.load_param(str(compiled)) == 0
    assert net.load_model(str(compiled.with_suffix(".bin"))) == 0
    # The script that pnnx writes names the batch axis of each input, then of each output.
    axes = map(int, re.findall(r"batch_index=(\d+)", compiled.with_suffix(".pnnx.py").read_text()))
    extractor, outputs = net.create_extractor(), []
    for at, x in enumerate(inputs.values()):
        x = np.ascontiguousarray(x, "float32" if x.dtype.kind == "f" else "int32")
        extractor.input(f"in{at}", ncnn.Mat(x, batch_index=next(axes)).clone())
    for at, axis in enumerate(axes):
        status, mat = extractor.extract(f"out{at}")
        assert status == 0, f"extract returned {status}"
        outputs.append(np.array(mat.numpy(batch_index=axis)))
    return outputs


if __name__ == "__main__":
    # The tool leaves files in the working folder.
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for each in PLAN["parts"]:
            if each["compiled"]:
                convert(each)
