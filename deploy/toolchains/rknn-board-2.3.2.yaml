name: rknn-board
version: "2.3.2"
description: rknn@2.3.2, run on a board by rknn-toolkit-lite2; untried on hardware
untried: true
compiler: rknn@2.3.2
board:
  send: [model.rknn, feed, "{adapters}/on_board/run_rknn.py", "{adapters}/on_board/tensor_files.py"]
  run: exec python3 -B run_rknn.py
  # Only root may read the driver's version from debugfs, so the kernel's stands beside it.
  versions: |
    python3 -c 'from importlib import metadata; print("lite2", metadata.version("rknn-toolkit-lite2"))'
    tr -c ' -~' '\n' < /usr/lib/librknnrt.so | grep 'librknnrt version'
    cat /sys/module/rknpu/version /sys/kernel/debug/rknpu/version 2> /dev/null || true
    uname -r
  rules:
    - {match: "(?i)unsupport.* op\\b", verdict: unsupported}
    - {match: "^inconclusive: |exception when (setting inputs|getting outputs)", verdict: inconclusive}
    - {match: "^E RKNN", verdict: unsupported}
    - {match: "^the runtime did not", verdict: unsupported}
