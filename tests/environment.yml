# The Python side of the tests. tests/run creates it.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - grpcio=1.83
  - numpy=2
  - onnx=1.22
  - onnxruntime=1.26.0=*cpu
  - pytest=9
