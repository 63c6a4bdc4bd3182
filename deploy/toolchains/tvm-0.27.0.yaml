name: tvm
version: "0.27.0"
description: Apache TVM, on the CPU and not tuned
adapter: [python, "{adapters}/tvm_adapter.py"]
install:
  conda: [python=3.12]
  # With NumPy 2.6, it cannot compile a convolution.
  pip: [apache-tvm==0.27.0.post1, apache-tvm-ffi==0.1.16, numpy==2.2.6, onnx==1.24.0]
  check: [python, -c, "import tvm.relax.frontend.onnx"]
environment: {TVM_NUM_THREADS: "1"}
timeout: 15m
bundle: {script: "{adapters}/bundles/tvm_convert.py", suffix: .tar}
