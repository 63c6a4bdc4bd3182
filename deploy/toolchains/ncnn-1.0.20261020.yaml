name: ncnn
version: "1.0.20261020"
description: Tencent's ncnn on the CPU, after conversion by pnnx
adapter: [python, "{adapters}/ncnn_adapter.py"]
install:
  conda: [python=3.11]
  pip: [numpy==2.2.6]
  # pnnx needs torch only for PyTorch's own models.
  pip_no_deps: [ncnn==1.0.20261020, pnnx==20261020]
  check: [python, -c, "import ncnn"]
environment: {OMP_NUM_THREADS: "1"}
context_sensitive: true
bundle: {script: "{adapters}/bundles/ncnn_convert.py", suffix: .param}
