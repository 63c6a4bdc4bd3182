name: openvino
version: "2026.4.1"
description: Intel's OpenVINO, on the CPU
adapter: [python, "{adapters}/openvino_adapter.py"]
install:
  conda: [python=3.11]
  pip: [numpy==2.2.6]
  # This leaves out openvino-telemetry.
  pip_no_deps: [openvino==2026.4.1]
  check: [python, -c, "import openvino"]
bundle: {script: "{adapters}/bundles/openvino_convert.py", suffix: .xml}
