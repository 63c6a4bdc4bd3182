name: board
version: "1"
description: Your own opgrid-run, on the PATH of any device; TARGET is a name of your choice
targets: any
variants:
  float16: {precision: float16}
  int8: {precision: int8}
board:
  run: exec opgrid-run model.onnx "$@"
  versions: |
    opgrid-run --version
    sha256sum < "$(command -v opgrid-run)"
    uname -rm
  rules:
    - {match: "^inconclusive: ", verdict: inconclusive}
    - {match: "^fallback: ", verdict: fallback}
