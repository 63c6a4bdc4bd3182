name: opencv
version: "4.10.0"
description: OpenCV's DNN module, on the CPU
adapter: [python, "{adapters}/opencv_adapter.py"]
install:
  conda: [python=3.11, "py-opencv=4.10.0=headless*", numpy=2]
  check: [python, -c, "import cv2"]
bundle: {script: "{adapters}/bundles/opencv_convert.py", suffix: .onnx}
