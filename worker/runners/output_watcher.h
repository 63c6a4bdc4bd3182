#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opgrid/v1/result.pb.h"
#include "shared/process/bounded_log.h"
#include "shared/process/subprocess.h"
#include "shared/toolchains/recipe.h"

namespace opgrid {

/// Judges a command by its output and its status. It reads the output as it comes, since the log
/// keeps only part of a flood.
class OutputWatcher {
 public:
  explicit OutputWatcher(const std::vector<Rule>& rules) : rules_(rules), matches_(rules.size()) {}

  void AddLine(std::string_view raw);

  /// Whether the machine, and not the model, may be why it failed.
  bool RanShort(const Exit& exit) const;
  bool HasMatch() const;
  /// For a process that ended by itself.
  v1::Result Judge(const Exit& exit) const;

  const BoundedLog& log() const { return log_; }

 private:
  void Read(std::string_view raw);

  const std::vector<Rule>& rules_;
  /// The first line that each rule matched.
  std::vector<std::optional<std::string>> matches_;
  BoundedLog log_;
  bool has_traceback_ = false;
  bool ran_short_ = false;
  std::string first_complaint_;
};

}  // namespace opgrid
