name: opencv
version: "4.6.0"
description: OpenCV's DNN module, on the CPU
adapter: [python, "{adapters}/opencv_adapter.py"]
install:
  # This version has no headless build, and a server has no libGL.
  conda: [python=3.11, py-opencv=4.6.0, numpy=1.26, libgl]
