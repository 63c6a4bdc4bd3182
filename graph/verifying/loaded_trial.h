#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "graph/core/loaded_model.h"
#include "graph/reference/reference.h"
#include "graph/sharding/walker.h"
#include "opgrid/v1/trial.pb.h"

namespace opgrid {

struct DeriveContext {
  const BlobStore& blobs;
  Reference& reference;
};

using Values = std::map<std::string_view, Datum>;

/// A trial in memory.
struct LoadedTrial {
  v1::Trial trial;
  LoadedModel model;
  std::vector<Value> inputs;

  /// The graph's outputs on the reference. They may borrow from the trial.
  Data Evaluate(Reference& reference) const;

  /// Puts a sample of the trial in the place of `inputs`.
  Expected<> Feed(const google::protobuf::RepeatedPtrField<v1::NamedValue>& sample,
                  const BlobStore& blobs);

  /// Values that the main graph's nodes read or give, from a walk that goes no further than needed.
  Values Tap(const std::set<std::string_view>& names, Reference& reference,
             WalkSummary (Walker::*walk)(const std::vector<Value>&) = &Walker::Rehearse) const;
};

Expected<LoadedTrial> LoadTrial(const std::string& trial, const BlobStore& blobs);

/// A trial in the making. `trial.model` is set when it is stored.
struct Draft {
  onnx::ModelProto model;
  v1::Trial trial;
};

/// Gives the trial's digest. The error is kInvalid unless the draft is as valid as the trial that
/// it was made from, and gives its expected outputs on the reference.
Expected<std::string> StoreVerified(Draft draft, const LoadedTrial& origin,
                                    const DeriveContext& context);

}  // namespace opgrid
