"""vendor_check.py FOLDER runs FOLDER/fixed.onnx with the vendor's API, from in.npz to out.npz.

It runs in the toolchain's environment. FOLDER has a bundle's convert.py, which makes the calls.
"""

import functools
import os
import sys
import tempfile

import numpy as np

folder = os.path.abspath(sys.argv[1])
sys.path.insert(0, folder)
import convert  # noqa: E402

if hasattr(convert, "RKNN"):
    # Only a verbose build prints the layer table.
    convert.RKNN = functools.partial(convert.RKNN, verbose=True)
(part,) = convert.PLAN["parts"]
given = np.load(f"{folder}/in.npz")
with tempfile.TemporaryDirectory() as work:
    os.chdir(work)
    convert.convert(part)
    outputs = convert.run(part, {name: given[name] for name in part["inputs"]})
np.savez(f"{folder}/out.npz", *outputs)
