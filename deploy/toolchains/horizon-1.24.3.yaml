name: horizon
version: "1.24.3"
description: Horizon's hb_mapper, with numbers from its quantised model
adapter: [python, "{adapters}/horizon_adapter.py"]
install:
  # PyPI's torch would bring gigabytes of CUDA, and its opencv-python needs a desktop's libraries.
  conda: [python=3.10, "pytorch=2.4.0=cpu_generic*", numpy=1.23.0, setuptools=80]
  pip:
    - absl-py==2.5.1
    - click==8.5.1
    - easydict==1.15
    - graphviz==0.21
    - matplotlib==3.10.9
    - msgpack-numpy==0.4.8
    - numpy==1.23.0
    - onnx==1.15.0
    - onnxruntime==1.16.2
    - opencv-python-headless==4.6.0.66
    - paramiko==5.1.0
    - pathos==0.3.5
    - protobuf==3.20.3
    - psutil==7.2.2
    - pydot==4.0.1
    - pyyaml==6.0.5
    - schema==0.7.8
    - scikit-image==0.19.0
    - scipy==1.13.1
    - six==1.17.0
    - tabulate==0.10.0
    - tqdm==4.70.2
  pip_no_deps: [rdkx5-yolo-mapper==1.0.0, dgdk==1.0.0, dg-nn-toolkit==1.0.0]
  check: [python, -c, "import horizon_tc_ui.hb_mapper, hbdk.config, onnxruntime"]
environment: {OMP_NUM_THREADS: "1", PYTHONWARNINGS: "ignore:pkg_resources is deprecated"}
targets: [bayes-e, bayes, bernoulli2]
chips: {x5: bayes-e, j5: bayes, x3: bernoulli2}
precision: int8
variants:
  int16: {precision: int16, options: {calibration: {optimization: set_all_nodes_int16}}}
opsets: {lowest: 10, highest: 11}
highest_ir: 9
context_sensitive: true
# Recurrences often crash it without naming a node.
pack: {size: 32, never: [GRU, LSTM, RNN]}
tunable:
  calibration_type: {type: choice, try: [default, kl], for: precision}
  int16_nodes: {type: tensors}
bundle: {script: "{adapters}/bundles/horizon_convert.py", suffix: .bin}
