#pragma once

#include <vector>

#include "graph/sharding/piece_tracer.h"
#include "graph/sharding/walker.h"
#include "opgrid/v1/graph_job.pb.h"

namespace opgrid {

/// One finished walk through a model.
struct ModelWalk {
  const onnx::GraphProto& graph;
  const std::vector<Value>& inputs;
  const WalkSummary& summary;
  const PieceTracer& pieces;
};

/// Stores the trial that runs the file as submitted, and sets the model's `trial` and `data`. Its
/// `generated_inputs` must be set. `walker` is for the further walks that measure what is noise.
Expected<> WriteWholeTrial(const v1::ShardJob& job, const ModelWalk& walk, Walker& walker,
                           const BlobStore& blobs, v1::Model& model);

}  // namespace opgrid
