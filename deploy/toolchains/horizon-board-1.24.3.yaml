name: horizon-board
version: "1.24.3"
description: horizon@1.24.3, run on a board by hrt_model_exec; untried on hardware
untried: true
compiler: horizon@1.24.3
board:
  send: [built/model.bin, "{inputs}", "{adapters}/on_board/run_horizon.sh"]
  run: exec sh run_horizon.sh "$@"
  # The BPU's driver comes with the kernel. Only lines with a version, as others may tell the time.
  versions: |
    command -v hrt_model_exec
    hrt_model_exec --version 2>&1 | grep -oiE '[a-z ]*version[ =:]*v?[0-9][0-9.]*' || true
    sha256sum < "$(command -v hrt_model_exec)"
    cat /usr/lib/libdnn.so 2> /dev/null | sha256sum
    uname -rv
  rules:
    - {match: "invalid attr key", verdict: unsupported}
