name: api
version: "1"
adapter: ["{here}/python", "{here}/api_adapter.py"]
environment: {TOOL_VERSION: "1"}
timeout: 2m
memory: 4GiB
targets: [chip]
variants:
  fast:
    precision: float32
    options: {wrong: Tanh, refused: [Split]}
