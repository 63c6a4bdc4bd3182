#pragma once

#include <atomic>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/toolchains/toolchain.h"
#include "worker/fingerprint/ingredients.h"
#include "worker/fingerprint/tool_habits.h"
#include "worker/fingerprint/toolchain_record.h"

namespace opgrid {

/// A toolchain's ingredients as they were while it passed its control, less those that the tool
/// writes itself, such as a log.
class ToolchainFiles {
 public:
  /// `batches` counts those that the worker is running on this toolchain.
  ToolchainFiles(const Toolchain& toolchain, const std::atomic<int>& batches)
      : toolchain_(&toolchain), batches_(&batches) {}

  /// Takes the files as they are now. It reads only those that neither it nor `record` knows.
  Expected<> Refresh(const ToolchainRecord& record);

  /// After Refresh. Runs `control` until the files stand still. A file that changes during one
  /// control may be part of an upgrade, so it is the tool's own only if it changes during three,
  /// and not between them.
  Expected<> Settle(const std::function<Expected<>()>& control, const std::stop_token& stop);

  /// The path of something that has changed since, or nothing. Unless `thorough`, it looks for new
  /// files only if a folder's stamp has changed.
  std::string FindChange(bool thorough);

  const Ingredients& ingredients() const { return ingredients_; }
  std::vector<std::string> Unwatched() const;

 private:
  Expected<Ingredients> List() const;
  /// Takes the files as they are now, and returns what has changed.
  Paths Adopt(Ingredients now);
  /// The same, and learns from the new files.
  Expected<Paths> Look(bool tool_ran);
  Paths ListChangesTo(const Ingredients& now) const;

  const Toolchain* toolchain_;
  const std::atomic<int>* batches_;
  Ingredients ingredients_;
  ToolHabits habits_;
  Paths written_by_control_;
};

}  // namespace opgrid
