name: vela
version: "5.2.0"
description: Arm's Vela for the Ethos-U, after conversion by onnx2tf 2.6.9, with numbers from LiteRT
adapter: [python, "{adapters}/vela_adapter.py"]
install:
  conda: [python=3.12]
  pip:
    - ai-edge-litert==2.1.2
    - ai-edge-quantizer==0.5.1
    - ethos-u-vela==5.2.0
    - flatbuffers==25.12.19
    - h5py==3.14.0
    - ml-dtypes==0.5.4
    - numpy==2.2.6
    - onnx==1.20.1
    - onnxoptimizer==0.4.2
    - onnxruntime==1.26.0
    - onnxscript==0.6.2
    - onnxsim==0.6.5
    - opencv-python-headless==4.13.0.92
    - protobuf==7.35.1
    - psutil==5.9.5
    - sne4onnx==2.0.1
    - sng4onnx==2.0.1
    - tqdm==4.67.1
  # Its opencv-python would need a desktop's libraries.
  pip_no_deps: [onnx2tf==2.6.9]
  check: [python, -c, "import ai_edge_quantizer, ethosu.regor, onnx2tf.onnx2tf, onnxsim"]
environment: {OMP_NUM_THREADS: "1"}
targets:
  - ethos-u55-32
  - ethos-u55-64
  - ethos-u55-128
  - ethos-u55-256
  - ethos-u65-256
  - ethos-u65-512
  - ethos-u85-128
  - ethos-u85-256
  - ethos-u85-512
  - ethos-u85-1024
  - ethos-u85-2048
chips: {u55: ethos-u55-128, u65: ethos-u65-256, u85: ethos-u85-256}
precision: int8
numbers_from: the file of onnx2tf and AI Edge Quantizer on LiteRT; Vela has no part in them
context_sensitive: true
bundle:
  script: "{adapters}/bundles/litert_convert.py"
  modules: ["{adapters}/litert_model.py"]
  suffix: .tflite
