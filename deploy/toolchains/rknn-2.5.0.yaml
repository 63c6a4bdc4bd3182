name: rknn
version: "2.5.0"
description: Rockchip's rknn-toolkit2, with numbers from its simulator
adapter: [python, "{adapters}/rknn_adapter.py"]
install:
  # PyPI's torch would bring gigabytes of CUDA, and its opencv-python needs a desktop's libraries.
  conda: [python=3.10, "pytorch=2.4.0=cpu_generic*", numpy=1.26.4, setuptools=80]
  pip:
    - fast-histogram==0.14
    - numpy==1.26.4
    - onnx==1.16.1
    - onnxruntime==1.19.2
    - opencv-python-headless==4.10.0.84
    - protobuf==4.25.4
    - psutil==7.2.2
    - ruamel.yaml==0.19.1
    - scipy==1.15.3
    - tqdm==4.70.2
  pip_no_deps: [rknn-toolkit2==2.5.0]
  check: [python, -c, "import rknn.api, onnxruntime, torch"]
environment: {OMP_NUM_THREADS: "1", PYTHONWARNINGS: "ignore:pkg_resources is deprecated"}
targets: any
chips: {rk3562: rk3562, rk3566: rk3566, rk3568: rk3568, rk3576: rk3576, rk3588: rk3588}
precision: float16
variants:
  int8: {precision: int8, options: {quantise: true}}
  int16: {precision: int16, options: {quantise: true, config: {quantized_dtype: w16a16i}}}
opsets: {lowest: 12, highest: 19}
context_sensitive: true
pack: {size: 32}
tunable:
  disable_rules: {type: words, advised_by: "disable_rules=\\['(\\w+)'"}
  optimization_level: {type: integer, try: [2, 0]}
  quantized_algorithm: {type: choice, try: [kl_divergence], for: precision}
  float16_layers: {type: tensors}
bundle:
  script: "{adapters}/bundles/rknn_convert.py"
  modules: ["{adapters}/rknn_layers.py"]
  suffix: .rknn
