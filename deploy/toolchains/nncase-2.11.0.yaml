name: nncase
version: "2.11.0"
description: Canaan's nncase, with numbers from its simulator
adapter: [python, "{adapters}/nncase_adapter.py"]
install:
  conda: [python=3.10, dotnet-runtime=7.0.20]
  pip: [nncase==2.11.0, nncase-kpu==2.11.0, numpy==1.26.4, onnx==1.16.1, protobuf==4.25.4]
  check: [python, -c, "import nncase"]
environment:
  DOTNET_ROOT: "{prefix}/lib/dotnet"
  DOTNET_CLI_TELEMETRY_OPTOUT: "1"
  # Otherwise each aborted process leaves a debugger's pipes in the temporary folder.
  DOTNET_EnableDiagnostics: "0"
  # The compiler watches its settings files, and a user has only 128 inotify instances.
  DOTNET_USE_POLLING_FILE_WATCHER: "1"
# A whole network of 200 nodes takes minutes.
timeout: 30m
targets: [k230]
precision: int8
context_sensitive: true
bundle: {script: "{adapters}/bundles/nncase_convert.py", suffix: .kmodel}
