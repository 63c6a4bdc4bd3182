name: rknn
version: "1.7.5"
description: Rockchip's first rknn-toolkit, which the `python` on your PATH must have
untried: true
command: [python, "{adapters}/rknn1_convert.py", "{target}", "{model}"]
fixed_shapes: true
targets: [rk1806, rk1808, rk3399pro, rv1109, rv1126]
opsets: {highest: 12}
rules:
  - {match: "^ModuleNotFoundError", verdict: error}
  - {match: "Unsupport onnx opset", verdict: unsupported, refused_for: version}
  # A refusal comes with stray exceptions of its own, so it is looked for first.
  - {match: "^E Try match layer: .* failed", verdict: unsupported}
  - {match: "^(E )?(Assertion|Attribute|Index|Key|Type)Error", verdict: crash}
  - {match: "^E ValueError", verdict: unsupported}
  - {match: "^E Catch exception", verdict: unsupported}
