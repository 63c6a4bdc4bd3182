name: onnx-reference
version: "1.22.0"
description: onnx.reference, which gives the second opinion on every mismatch
adapter: [python, "{adapters}/onnx_reference_adapter.py"]
install:
  conda: [python=3.11, onnx=1.22.0, numpy=2]
  check: [python, -c, "import onnx.reference"]
timeout: 2m
