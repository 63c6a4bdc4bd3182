#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// The name of the model, if `typed` is the path of one. Otherwise `typed`.
std::string NameOfSubject(const v1::Plan& plan, const std::string& typed);

/// The id of the one toolchain of the run that `typed` fits. It may name a chip, and may leave out
/// the version and the target. Empty if `typed` is.
Expected<std::string> FindToolchain(const v1::Report& report, const std::string& typed);

/// `subject` is a model's name, the start of a case's id, a node's name or an operator: the first
/// of these that the plan has. There are no cases for a model.
Expected<std::vector<const v1::Case*>> FindCases(const v1::Plan& plan, const std::string& subject);

/// As FindCases, where there must not be several. Null for a model.
Expected<const v1::Case*> FindCase(const v1::Plan& plan, const std::string& subject);

}  // namespace opgrid
