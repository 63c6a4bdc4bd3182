name: tpu-mlir
version: "1.31"
description: Sophgo's TPU-MLIR, with numbers from the compiled file on its simulator
adapter: [python, "{adapters}/tpu_mlir_adapter.py"]
install:
  # PyPI's torch would bring gigabytes of CUDA.
  conda: [python=3.10, "pytorch=2.4.0=cpu_generic*", numpy=1.24.3, setuptools=80]
  pip:
    - graphviz==0.20.1
    - numpy==1.24.3
    - onnx==1.14.1
    - onnxruntime==1.16.3
    - onnxruntime-extensions==0.14.0
    - onnxsim==0.4.17
    - opencv-python-headless==4.8.0.74
    - pandas==2.0.3
    - pillow==10.0.0
    - plotly==5.15.0
    - protobuf==3.20.3
    - psutil==7.2.2
    - scikit-learn==1.6.1
    - scipy==1.11.1
    - tqdm==4.65.0
    - transformers==5.6.2
  pip_no_deps: [tpu-mlir==1.31]
  # These are of Ubuntu 22.04, and do not work with another system's loader.
  remove:
    - lib/python3.10/site-packages/tpu_mlir/lib/third_party/libc.so.6
    - lib/python3.10/site-packages/tpu_mlir/lib/third_party/libm.so.6
    - lib/python3.10/site-packages/tpu_mlir/lib/third_party/libpthread.so.0
  check: [python, -c, "import tpu_mlir, pymlir, torch; tpu_mlir.subprocess.run(['tpuc-opt', '--version'], check=True)"]
environment:
  OMP_NUM_THREADS: "1"
  HF_HUB_DISABLE_TELEMETRY: "1"
  PYTHONWARNINGS: "ignore:pkg_resources is deprecated"
timeout: 15m
targets: [bm1684x, bm1688, cv180x, cv181x, cv182x, cv183x, cv186x]
chips: {cv1800b: cv180x, sg2000: cv181x, sg2002: cv181x}
precision: float16
variants:
  bf16: {precision: bfloat16}
  f32: {precision: float32}
  int8: {precision: int8}
context_sensitive: true
tunable:
  disable_layer_group: {type: flag, try: [true]}
  asymmetric: {type: flag, try: [true], for: precision}
  cali_method: {type: choice, try: [mse, kl], for: precision}
  float_layers: {type: tensors}
bundle:
  script: "{adapters}/bundles/tpu_mlir_convert.py"
  modules: ["{adapters}/tpu_mlir_simulator.py", "{adapters}/tpu_mlir_tools.py"]
  suffix: .bmodel
  suffix_for: {cv180x: .cvimodel, cv181x: .cvimodel, cv182x: .cvimodel, cv183x: .cvimodel}
