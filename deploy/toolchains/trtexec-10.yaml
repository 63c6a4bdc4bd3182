name: trtexec
version: "10"
description: NVIDIA's TensorRT, whose trtexec must be on your PATH; it needs a GPU
untried: true
command: [trtexec, "--onnx={model}", --skipInference]
fixed_shapes: true
gpu: true
timeout: 15m
rules:
  - {match: "\\[E\\].*(OutOfMemory|out of memory)", verdict: error}
  - {match: "(?i)cuda failure|CUDA initialization failure|no CUDA-capable device", verdict: error}
  - {match: "Plugin not found", verdict: unsupported}
  - {match: "Could not find any implementation for node", verdict: unsupported}
  - {match: "While parsing node number", verdict: unsupported}
  # A refusal may be followed by a failed assertion, so refusals are looked for first.
  - {match: "Internal Error \\(Assertion", verdict: crash}
