"""convert_rknn.py MODEL INPUT.npy: one conversion, as a user's own script does it."""

import sys

import numpy as np
from rknn.api import RKNN

rknn = RKNN()
rknn.config(target_platform="rk3588")
assert rknn.load_onnx(sys.argv[1]) == 0
assert rknn.build(do_quantization=False) == 0
assert rknn.export_rknn("model.rknn") == 0
assert rknn.init_runtime() == 0
print([y.shape for y in rknn.inference([np.load(sys.argv[2])], data_format=["nchw"])])
