"""Quantises a model for Qualcomm's Hexagon, and compiles it through ONNX Runtime's QNN provider."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, Iterable

import onnx
import onnxruntime
import onnxruntime_qnn
from onnxruntime.quantization import CalibrationDataReader, QuantType, quant_pre_process, quantize
from onnxruntime.quantization.execution_providers.qnn import (
    get_qnn_qdq_config,
    qnn_preprocess_model,
)

#: The compiler's number for each chip, from the table in Qualcomm's qai-hub-models 0.65.
SOC_MODELS = {
    "qcs6490": 93,
    "qcs8275": 82,
    "qcs9075": 77,
    "sc8380xp": 60,
    "sm8450": 36,
    "sm8550": 43,
    "sm8650": 57,
    "sm8750": 69,
    "sm8850": 87,
}
WITHOUT_FLOAT16 = {"qcs6490"}
PROVIDER: str = onnxruntime_qnn.EP_NAME
#: Of each variant's weights and activations.
_TYPES = {
    "int8": (QuantType.QInt8, QuantType.QUInt8),
    "int16": (QuantType.QInt16, QuantType.QUInt16),
}


class _Samples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: Iterable[dict[str, Any]]):
        self._samples = iter(samples)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._samples, None)


def quantise(model: Path, samples: Iterable[dict[str, Any]], variant: str, wide: list[str]) -> Path:
    """Writes into the working folder. The tensors in `wide` get 16 bits in any case."""
    graph = onnx.load(model, load_external_data=False).graph
    if any(node.op_type in ("QuantizeLinear", "DequantizeLinear") for node in graph.node):
        return model
    folded, fused, quantised = (Path.cwd() / f"{name}.onnx" for name in ("folded", "fused", "qdq"))
    # Without this, the quantiser rounds the scales of a Resize that come from a Constant node.
    quant_pre_process(model, folded, skip_symbolic_shape=True)
    source = onnx.load(folded)
    # The next step raises a TypeError on any entry, such as a detector's class names.
    del source.metadata_props[:]
    model = fused if qnn_preprocess_model(source, fused) else folded
    weights, activations = _TYPES[variant]
    graph = onnx.load(model, load_external_data=False).graph
    kept = {name for node in graph.node for name in node.output}
    overrides = {name: [{"quant_type": QuantType.QUInt16}] for name in wide if name in kept}
    # The quantiser miscounts the channels of these, so each gets one scale.
    for node in graph.node:
        if node.op_type == "ConvTranspose" and any(
            a.name == "group" and a.i > 1 for a in node.attribute
        ):
            overrides[node.input[1]] = [{"quant_type": weights, "symmetric": True}]
    config = get_qnn_qdq_config(
        model,
        _Samples(samples),
        activation_type=activations,
        weight_type=weights,
        per_channel=True,
        init_overrides=overrides,
    )
    # Before opset 13, ONNX's own DequantizeLinear cannot scale each channel.
    config.extra_options["UseQDQContribOps"] = True
    # Otherwise a MaxPool or a Slice that reads an input stays in floats.
    config.extra_options["ForceQuantizeNoInputCheck"] = True
    quantize(model, quantised, config)
    return quantised


@cache
def _devices() -> list[Any]:
    onnxruntime.register_execution_provider_library(PROVIDER, onnxruntime_qnn.get_library_path())
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == PROVIDER]


def open_session(model: Path, target: str, options: Any, tuning: dict[str, Any]) -> Any:
    """`options` are ONNX Runtime's, and `tuning` goes to the provider."""
    provider = {
        "backend_path": onnxruntime_qnn.get_qnn_htp_path(),
        "soc_model": SOC_MODELS[target],
        # By default, a first QuantizeLinear and a last DequantizeLinear are left to the CPU.
        "offload_graph_io_quantization": 0,
        **tuning,
    }
    options.add_provider_for_devices(_devices(), {key: str(provider[key]) for key in provider})
    # With the fallback, a failure of the NPU would give the CPU's right answer.
    return onnxruntime.InferenceSession(str(model), options, enable_fallback=0)
