"""convert_horizon.py MODEL INPUT.npy: one conversion, as a user's own script does it."""

import json
import os
import sys
from pathlib import Path

import numpy as np
from horizon_tc_ui import HB_ONNXRuntime, hb_mapper

x = np.load(sys.argv[2])
os.mkdir("samples")
x.tofile("samples/0.bin")
config = {
    "model_parameters": {"onnx_model": sys.argv[1], "march": "bayes-e"},
    "input_parameters": {
        **dict.fromkeys(("input_type_train", "input_type_rt"), "featuremap"),
        **dict.fromkeys(("input_layout_train", "input_layout_rt"), "NCHW"),
        "norm_type": "no_preprocess",
    },
    "calibration_parameters": {
        "calibration_type": "max",
        "cal_data_dir": "samples",
        "cal_data_type": "float32",
    },
    "compiler_parameters": {"optimize_level": "O0", "jobs": 1},
}
Path("config.yaml").write_text(json.dumps(config))
home = Path.cwd()
hb_mapper.main(["makertbin", "--model-type", "onnx", "-c", "config.yaml"], standalone_mode=False)
runtime = HB_ONNXRuntime(model_file=f"{home}/model_output/model_quantized_model.onnx")
run = getattr(runtime, "run_feature", runtime.run)
print([y.shape for y in run(runtime.output_names, {runtime.input_names[0]: x}, input_offset=0)])
