name: openvino
version: "2024.6.0"
description: Intel's OpenVINO, on the CPU
adapter: [python, "{adapters}/openvino_adapter.py"]
install:
  conda: [python=3.11]
  pip: [numpy==2.1.3, packaging==25.0]
  # This leaves out openvino-telemetry.
  pip_no_deps: [openvino==2024.6.0]
  check: [python, -c, "import openvino"]
bundle: {script: "{adapters}/bundles/openvino_convert.py", suffix: .xml}
