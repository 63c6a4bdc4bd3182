#pragma once

#include <functional>
#include <string>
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
/// `add_samples` gets the trial once it has its own inputs and outputs.
Expected<> WriteWholeTrial(const v1::ShardJob& job, const ModelWalk& walk, Walker& walker,
                           const std::function<Expected<>(v1::Trial&)>& add_samples,
                           const BlobStore& blobs, v1::Model& model);

/// Stores the inputs under the names of the trial's own.
Expected<v1::Sample> StoreSample(const v1::Trial& trial, const std::string& name,
                                 const std::vector<Value>& inputs, const BlobStore& blobs);

/// The same, with the outputs that the walker's model gives.
Expected<v1::Sample> StoreJudgedSample(const v1::Trial& trial, const std::string& name,
                                       const std::vector<Value>& inputs, Walker& walker,
                                       const BlobStore& blobs);

}  // namespace opgrid
