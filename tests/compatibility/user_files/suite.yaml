name: nightly
toolchains:
  - api-1.yaml:chip+fast
  - raw-1.yaml:chip+fast
  - command-1.yaml
models:
  - models/*.onnx
  - path: models/relu.onnx
    variants:
      short: {shape: {x: [2, 3]}}
      long: {shape: {x: 5x3}}
