name: opencv
version: "4.6.0"
description: OpenCV's DNN module, on the CPU
adapter: [python, "{adapters}/opencv_adapter.py"]
install:
  # conda-forge has no headless build of this version, and a server has no libGL.
  conda: [python=3.11]
  pip: [opencv-python-headless==4.6.0.66, numpy==1.26.4]
  check: [python, -c, "import cv2"]
bundle: {script: "{adapters}/bundles/opencv_convert.py", suffix: .onnx}
