name: iree
version: "3.13.0"
description: IREE, on the CPU
adapter: [python, "{adapters}/iree_adapter.py"]
install:
  conda: [python=3.12]
  pip: [iree-base-compiler==3.13.0, iree-base-runtime==3.13.0, numpy==2.2.6, onnx==1.24.0]
  check: [python, -c, "import iree.compiler.tools.import_onnx.__main__, iree.runtime"]
timeout: 15m
bundle: {script: "{adapters}/bundles/iree_convert.py", suffix: .vmfb}
