#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/core/loaded_model.h"

namespace opgrid {

/// A model that is being rewritten.
struct RewriteState {
  LoadedModel model;
  /// What it is tested on, by name.
  std::map<std::string, Value> inputs;
  /// The inputs that the user allows to become constants.
  std::vector<std::string> pinned;

  // These two belong to the rewrite under way.
  /// The inputs that it takes for constants.
  std::map<std::string, Value> assumed;
  /// Each way in which the new model does less than the old, for people.
  std::vector<std::string> restrictions;
};

}  // namespace opgrid
