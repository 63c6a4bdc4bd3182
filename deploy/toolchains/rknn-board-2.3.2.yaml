name: rknn-board
version: "2.3.2"
description: rknn@2.3.2, run on a board by rknn-toolkit-lite2; untried on hardware
untried: true
compiler: rknn@2.3.2
board:
  send:
    - model.rknn
    - feed
    - "{adapters}/on_board/run_rknn.py"
    - "{adapters}/on_board/tensor_files.py"
    - "{adapters}/opgrid_adapter/timing.py"
  run: exec python3 -B run_rknn.py
  # Only root may read the driver's version from debugfs, so the kernel's stands beside it.
  versions: |
    package=$(python3 -c 'import importlib.util as u; print(u.find_spec("rknnlite").submodule_search_locations[0])')
    ls "$package/.." | grep -i '^rknn.toolkit.lite'
    tr -c ' -~' '\n' < /usr/lib/librknnrt.so | grep 'librknnrt version'
    cat /sys/module/rknpu/version /sys/kernel/debug/rknpu/version 2> /dev/null || true
    uname -r
  not_for:
    rv1103: &no_lite rknn-toolkit-lite2 runs only on 64-bit boards; use board@1 with a program of your own
    rv1103b: *no_lite
    rv1106: *no_lite
    rv1106b: *no_lite
  rules:
    # The driver gave up waiting for the NPU. That may come and go, and a timeout is never cached.
    - {match: "^E RKNN.*failed to submit", verdict: timeout}
    - {match: "(?i)unsupport.* op\\b", verdict: unsupported}
    - {match: "^inconclusive: |exception when (setting inputs|getting outputs)", verdict: inconclusive}
    - {match: "^E RKNN", verdict: unsupported}
    - {match: "^the runtime did not", verdict: unsupported}
