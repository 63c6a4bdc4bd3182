#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/survey/description.h"
#include "shared/base/error.h"

namespace opgrid {

/// An operator or a pattern: one row of a survey. An operator may lack a description.
struct Topic {
  std::string name;
  const OperatorDescription* op = nullptr;
  const PatternDescription* pattern = nullptr;
};

/// Those with these names, in any case of letters, or all if there are no names. The standard
/// operators come first, by name. The error is kInvalid for an unknown name.
Expected<std::vector<Topic>> ChooseTopics(std::span<const std::string> names);

}  // namespace opgrid
