#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "report/analysis/model_answers.h"

namespace opgrid {

/// How the user named things, which a report does not hold. Without a hint, a name stands as it is.
struct CommandHints {
  /// By the model's name: its path, then its input options.
  std::map<std::string, std::vector<std::string>> models;
  /// By the toolchain's id: its recipe's path.
  std::map<std::string, std::string> toolchains;
  /// For every model, such as --max-error.
  std::vector<std::string> flags;
  /// Empty is the local farm.
  std::string server;
};

/// What to run next, quoted for a shell. Empty for a model that needs nothing.
std::string NextCommand(const ModelAnswer& answer, std::string_view run, const CommandHints& hints);

}  // namespace opgrid
