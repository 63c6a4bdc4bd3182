name: onnxruntime
version: "1.15.1"
description: ONNX Runtime on the CPU, with its default optimisations
adapter: [python, "{adapters}/onnxruntime_adapter.py"]
install:
  conda: [python=3.11, "onnxruntime=1.15.1=*cpu", numpy=1.26]
  check: [python, -c, "import onnxruntime"]
opsets: {highest: 19}
highest_ir: 9
bundle: {script: "{adapters}/bundles/onnxruntime_convert.py", suffix: .onnx}
