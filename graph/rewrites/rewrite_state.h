#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "graph/core/loaded_model.h"
#include "graph/reference/reference.h"

namespace opgrid {

/// Gets one value for each input that must be fed.
using SampleVisitor = std::function<void(const std::vector<Value>&)>;

/// A model that is being rewritten.
struct RewriteState {
  LoadedModel model;
  /// What it is tested on, by name.
  std::map<std::string, Value> inputs;
  /// The inputs that the user allows to become constants.
  std::vector<std::string> pinned;
  /// For rewrites that go by ranges. Where the user gave samples, these are not the judged ones.
  std::function<Expected<>(const SampleVisitor&)> for_each_sample;
  bool has_real_inputs = false;

  // These three belong to the rewrite under way.
  Reference* reference = nullptr;
  /// The inputs that it takes for constants.
  std::map<std::string, Value> assumed;
  /// Each way in which the new model does less than the old, for people.
  std::vector<std::string> restrictions;
};

}  // namespace opgrid
