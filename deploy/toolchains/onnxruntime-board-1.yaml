name: onnxruntime-board
version: "1"
description: Whichever ONNX Runtime a device's python3 has; TARGET is a name of your choice
targets: any
board:
  send:
    - "{model}"
    - "{inputs}"
    - "{adapters}/on_board/run_onnxruntime.py"
    - "{adapters}/on_board/tensor_files.py"
    - "{adapters}/opgrid_adapter/timing.py"
  run: ORT_DISABLE_TELEMETRY=1 exec python3 -B run_onnxruntime.py "$@"
  # Importing it would take longer than most cases do.
  versions: |
    package=$(python3 -c 'import importlib.util as u; print(u.find_spec("onnxruntime").origin)')
    sed -n 's/^__version__ = "\(.*\)"/onnxruntime \1/p' "$package"
    uname -m
  rules:
    - {match: "^inconclusive: ", verdict: inconclusive}
    - match: 'Unsupported model IR version|only \*guarantees\* support for models stamped'
      verdict: unsupported
      refused_for: version
