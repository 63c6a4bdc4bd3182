name: examples
toolchains:
  - {name: opencv, version: [4.6.0, 4.10.0, 4.13.0]}
models:
  - "*.onnx"
  - path: encoder.onnx
    variants:
      streaming: {shape: {features: [1, 4, 6, 1]}}
      offline: {shape: {features: [1, 4, 6, 32]}}
