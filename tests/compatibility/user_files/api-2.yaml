name: api
version: "2"
adapter: ["{here}/python", "{here}/api_adapter.py"]
environment: {TOOL_VERSION: "2"}
timeout: 2m
memory: 4GiB
targets: [chip]
variants:
  fast:
    precision: float32
    options: {wrong: Sigmoid, refused: [Split]}
