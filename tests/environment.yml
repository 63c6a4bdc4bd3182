# The Python side of the tests. tests/run creates it.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - grpcio=1.83
  - ipykernel=7
  - jsonschema=4
  - nbclient=0.11
  - numpy=2
  - onnx=1.22
  - onnxruntime=1.26.0=*cpu
  - pandas=3
  - pillow>=11
  - pip
  - pytest=9
  - pytest-xdist=3
  - pyyaml=6
  - selenium=4
  - valkey-server=9
  - pip:
      - grafana-foundation-sdk==1769699379!11.6.0
