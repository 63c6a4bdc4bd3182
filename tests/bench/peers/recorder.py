"""Runs a real adapter, and keeps the outputs of each model that it accepts: recorder.py ADAPTER."""

import os
import runpy
import sys
import time

import numpy as np

sys.path.insert(0, os.path.dirname(sys.argv[1]))
import opgrid_adapter


class Recorded(opgrid_adapter.Accepted):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        if self.outputs:
            np.savez(f"{os.environ['RECORDS']}/{time.time_ns()}.npz", **self.outputs)


opgrid_adapter.Accepted = Recorded
runpy.run_path(sys.argv[1], run_name="__main__")
