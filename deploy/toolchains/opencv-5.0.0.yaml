name: opencv
version: "5.0.0"
description: OpenCV's DNN module, on the CPU
adapter: [python, "{adapters}/opencv_adapter.py"]
install:
  conda: [python=3.11]
  pip: [opencv-python-headless==5.0.0.93, numpy==2.2.6]
  check: [python, -c, "import cv2"]
bundle: {script: "{adapters}/bundles/opencv_convert.py", suffix: .onnx}
