name: onnxruntime
version: "1.26.0"
description: ONNX Runtime on the CPU, with its default optimisations
adapter: [python, "{adapters}/onnxruntime_adapter.py"]
install:
  conda: [python=3.11, "onnxruntime=1.26.0=*cpu", numpy=2]
  check: [python, -c, "import onnxruntime"]
opsets: {highest: 26}
highest_ir: 13
bundle: {script: "{adapters}/bundles/onnxruntime_convert.py", suffix: .onnx}
