# Everything that building and running opgrid needs. ./opgrid creates it.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=15
  - sysroot_linux-64=2.28  # the oldest glibc that the programs run on
  - cmake=4
  - ninja=1.13
  - ccache=4
  - mold=2
  - zlib=1.3
  - libgrpc=1.83
  - libprotobuf=7.35
  - libonnx=1.22
  - onnxruntime-cpp=1.24.2=*cpu
  - libhiredis=1.3
  - redis-server=8.8
  - libboost-devel=1.91
  - cli11=2
  - spdlog=1
  - yaml-cpp=0.8
  - nlohmann_json=3.12
  - prometheus-cpp=1.3
  - leptonica=1.87
  - libexif=0.6
  - miniz=3
  - gtest=1
  - rapidcheck
