#!/bin/sh
# Runs model.bin with hrt_model_exec on the input files that are its arguments.
set -eu

inputs=$(echo "$*" | tr ' ' ,)
hrt_model_exec infer --model_file=model.bin --input_file="$inputs" --enable_dump=true \
  --dump_format=bin

index=0
while [ "$index" -lt "$OPGRID_OUTPUTS" ]; do
  # The rest of the name is the tensor's.
  for dump in "model_infer_output_${index}_"*.bin "model_infer_output_$index.bin"; do
    if [ -f "$dump" ]; then mv "$dump" "output_$index.bin"; fi
  done
  index=$((index + 1))
done

if [ -n "${OPGRID_TIME-}" ]; then
  # It prints a line for each frame. The first two are the warm-up.
  hrt_model_exec infer --model_file=model.bin --input_file="$inputs" --frame_count=12 2>&1 |
    awk '/^Infer time: [0-9.]+ ms/ && ++frames > 2 { times = times " " $3 * 1000 }
      END { if (times != "") print "opgrid: times_us" times }' || true
fi
