name: mnn
version: "3.6.1"
description: Alibaba's MNN, on the CPU
adapter: [python, "{adapters}/mnn_adapter.py"]
install:
  conda: [python=3.11]
  pip: [MNN==3.6.1, numpy==1.26.4]
  check: [python, -c, "import MNN, _tools"]
bundle: {script: "{adapters}/bundles/mnn_convert.py", suffix: .mnn}
