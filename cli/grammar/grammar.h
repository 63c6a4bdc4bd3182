#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <memory>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/process/stop_signals.h"

namespace opgrid {

using Action = std::function<Expected<ExitStatus>(const std::stop_token&)>;

/// Declares commands, and remembers the one that the command line names.
class Grammar {
 public:
  explicit Grammar(CLI::App& app) : app_(app) {}

  /// The options live as long as the grammar.
  template <typename Options>
  std::pair<CLI::App&, Options&> Add(const std::string& name, const std::string& description,
                                     std::string_view example,
                                     Expected<ExitStatus> (*run)(const Options&,
                                                                 const std::stop_token&),
                                     CLI::App* parent = nullptr) {
    CLI::App& command = *(parent == nullptr ? app_ : *parent).add_subcommand(name, description);
    command.footer(std::format("Example:\n  opgrid {}", example));
    const auto options = std::make_shared<Options>();
    // A subcommand's callback runs before its parent's.
    command.callback([this, options, run] {
      if (!chosen_) chosen_ = [options, run](const auto& stop) { return run(*options, stop); };
    });
    return {command, *options};
  }

  Expected<ExitStatus> Run() const {
    if (!chosen_) return Invalid("name a command (see --help)");
    return chosen_(StopOnSignals());
  }

 private:
  CLI::App& app_;
  Action chosen_;
};

}  // namespace opgrid
