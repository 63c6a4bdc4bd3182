name: raw
version: "1"
adapter: ["{here}/python", "{here}/raw_adapter.py"]
timeout: 2m
memory: 4GiB
targets: [chip]
variants:
  fast:
    precision: float32
    options: {wrong: Tanh, refused: [Split]}
