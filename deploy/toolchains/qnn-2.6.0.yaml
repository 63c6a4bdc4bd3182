name: qnn
version: "2.6.0"
description: Qualcomm's Hexagon compiler through ONNX Runtime, with numbers from its emulator
adapter: [python, "{adapters}/qnn_adapter.py"]
install:
  conda: [python=3.12]
  pip: [onnxruntime-qnn==2.6.0, onnxruntime==1.32.0, onnx==1.24.0]
  check: [python, -c, "import onnxruntime.quantization, onnxruntime_qnn"]
environment: {OMP_NUM_THREADS: "1"}
targets: [qcs6490, qcs8275, qcs9075, sc8380xp, sm8450, sm8550, sm8650, sm8750, sm8850]
chips: {8gen1: sm8450, 8gen2: sm8550, 8gen3: sm8650, 8elite: sm8750, x-elite: sc8380xp}
precision: float16
variants:
  int8: {precision: int8}
  int16: {precision: int16}
context_sensitive: true
tunable:
  htp_graph_finalization_optimization_mode: {type: integer, try: [1, 3]}
  int16_tensors: {type: tensors}
bundle:
  script: "{adapters}/bundles/qnn_convert.py"
  modules: ["{adapters}/qnn_session.py"]
  suffix: .ctx.onnx
