name: litert
version: "2.1.2"
description: Google's LiteRT on the CPU, after conversion by onnx2tf 2.6.9
adapter: [python, "{adapters}/litert_adapter.py"]
install:
  conda: [python=3.12]
  pip:
    - ai-edge-litert==2.1.2
    - ai-edge-quantizer==0.5.1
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
  check: [python, -c, "import ai_edge_quantizer, onnx2tf.onnx2tf, onnxsim"]
environment: {OMP_NUM_THREADS: "1"}
numbers_from: a converted file, so the fault may be a converter's and not LiteRT's
variants:
  int8: {precision: int8}
context_sensitive: true
bundle:
  script: "{adapters}/bundles/litert_convert.py"
  modules: ["{adapters}/litert_model.py"]
  suffix: .tflite
