"""An adapter that answers for one whole model with outputs from a file: replayer.py FOLDER."""

import sys

import numpy as np
import onnxruntime

from opgrid_adapter import Accepted, serve


class Replayer:
    def __init__(self, settings):
        self.outputs = dict(np.load(f"{sys.argv[1]}/{settings.target}.npz"))

    def run(self, case):
        names = list(case.output_types)
        if set(names) == set(self.outputs):
            return Accepted("simulated", self.outputs)
        outputs = onnxruntime.InferenceSession(case.model).run(names, case.inputs)
        return Accepted("simulated", dict(zip(names, outputs, strict=True)))


serve(Replayer)
