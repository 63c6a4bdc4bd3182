"""Runs model.onnx on Qualcomm's Hexagon emulator, and compares its outputs with the expected."""

import json
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np
import onnxruntime as ort
import onnxruntime_qnn as qnn
from onnxruntime.quantization import QuantType, quant_pre_process, quantize
from onnxruntime.quantization.execution_providers.qnn import get_qnn_qdq_config

SOC_MODELS = {"qcs6490": 93, "qcs8275": 82, "qcs9075": 77, "sc8380xp": 60, "sm8450": 36}
SOC_MODELS |= {"sm8550": 43, "sm8650": 57, "sm8750": 69, "sm8850": 87}
case = json.loads(Path("repro.json").read_bytes())
inputs = {x["name"]: np.fromfile(x["file"], x["dtype"]).reshape(x["shape"]) for x in case["inputs"]}
model, home = Path("model.onnx").absolute(), Path.cwd()

with tempfile.TemporaryDirectory() as work:
    os.chdir(work)
    if bits := case["hello"]["variant"][3:]:
        quant_pre_process(model, "folded.onnx", skip_symbolic_shape=True)
        reader = SimpleNamespace(get_next=[None, inputs].pop)
        types = {"activation_type": QuantType[f"QUInt{bits}"]}
        types["weight_type"] = QuantType[f"QInt{bits}"]
        # The quantiser miscounts the channels of a ConvTranspose with groups.
        per_channel = b"ConvTranspose" not in model.read_bytes()
        config = get_qnn_qdq_config("folded.onnx", reader, per_channel=per_channel, **types)
        config.extra_options.update(UseQDQContribOps=True, ForceQuantizeNoInputCheck=True)
        quantize("folded.onnx", model := Path("quantised.onnx"), config)
    ort.register_execution_provider_library(qnn.EP_NAME, qnn.get_library_path())
    npu = [device for device in ort.get_ep_devices() if device.ep_name == qnn.EP_NAME]
    chip = {"soc_model": str(SOC_MODELS[case["hello"]["target"]])}
    chip.update(backend_path=qnn.get_qnn_htp_path(), offload_graph_io_quantization="0")
    options = ort.SessionOptions()
    options.add_provider_for_devices(npu, chip)
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    session = ort.InferenceSession(str(model), options, enable_fallback=0)
    for part in session.get_provider_graph_assignment_info():
        print(part.ep_name, "has", *sorted({node.op_type for node in part.get_nodes()}))
    results = session.run([each["name"] for each in case["outputs"]], inputs)
    os.chdir(home)

for output, got in zip(case["outputs"], results):
    want = output.get("expected", {})
    print(output["name"], "has the shape", list(got.shape), "expected", want.get("shape"))
    if "shape" in want and got.size == np.prod(want["shape"]):
        a, b = got.astype(float).ravel(), np.fromfile(want["file"], want["dtype"])
        same = np.isclose(a, b, rtol=0, atol=0, equal_nan=True)
        print("largest difference", np.abs(a[~same] - b[~same]).max(initial=0))
