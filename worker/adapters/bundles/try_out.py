"""python try_out.py BUNDLE runs a bundle's run.py, for opgrid. It is not part of a bundle.

The working folder holds input_N.npy for each input, and gets output_N.npy for each output.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from run_on_cpu import save

bundle = Path(sys.argv[1])
plan = json.loads((bundle / "bundle.json").read_bytes())
save("in.npz", {name: np.load(f"input_{at}.npy") for at, name in enumerate(plan["inputs"])})
if status := subprocess.run(
    [sys.executable, str(bundle / "run.py"), "in.npz", "out.npz"]
).returncode:
    sys.exit(status)
outputs = np.load("out.npz")
for at, name in enumerate(plan["outputs"]):
    np.save(f"output_{at}.npy", outputs[name])
