"""rknn_analysis.py FOLDER PRECISION [peers] runs FOLDER/model.onnx with Rockchip's own means.

It runs in the toolkit's environment. FOLDER has the stacked samples as all.npy, of which every
second is for calibration. It gets the others' outputs as plain.npz. With `peers` it also gets those
of `auto_hybrid`, and as layers.json the layers that `accuracy_analysis` finds worst.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from rknn.api import RKNN

folder, quantise = Path(sys.argv[1]).resolve(), sys.argv[2] == "int8"
samples = np.load(folder / "all.npy")[:, None]
# The last two figures of a row are the cosine and the distance of that layer alone.
ROW = re.compile(r"^\[\w+\] (\S+) .* (\S+) +\| +\S+ *$", re.MULTILINE)


def build(name, **options):
    rknn = RKNN()
    rknn.config(target_platform="rk3588")
    assert rknn.load_onnx(str(folder / "model.onnx")) == 0
    assert rknn.build(do_quantization=quantise, dataset="dataset.txt", **options) == 0
    assert rknn.init_runtime() == 0
    outputs = [rknn.inference([x], data_format=["nchw"]) for x in samples[::2]]
    np.savez(folder / name, *map(np.stack, zip(*outputs, strict=True)))
    return rknn


def harm(row):
    """A cosine that is no number, as after an overflow, is the worst."""
    return -float(row[1]) if re.fullmatch(r"-?[\d.]+", row[1]) else 1 if row[1] != "f_zero" else -1


with tempfile.TemporaryDirectory() as work:
    os.chdir(work)
    for at, x in enumerate(samples):
        np.save(f"{at}.npy", x)
    Path("dataset.txt").write_text("\n".join(f"{at}.npy" for at in range(1, len(samples), 2)))
    plain = build("plain.npz")
    if sys.argv[3:] == ["peers"]:
        plain.accuracy_analysis(["0.npy"])
        rows = ROW.findall(Path(shutil.copy("snapshot/error_analysis.txt", folder)).read_text())
        worst = [name for name, _ in sorted(rows, key=harm, reverse=True)]
        (folder / "layers.json").write_text(json.dumps(worst))
        build("hybrid.npz", auto_hybrid=True)
