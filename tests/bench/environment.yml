# The benchmarks and their peers. tests/bench/run creates it.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - celery=5
  - huggingface_hub
  - numpy=2
  - onnx=1.22
  - onnxruntime=1.26.0=*cpu
  - pip
  - redis-py
  - rq=2
  - pip:
      - onnx-graphsurgeon==0.6.1
      - polygraphy==0.53.6
