#pragma once

#include <string>
#include <string_view>

#include "report/analysis/cells.h"

namespace opgrid {

/// A command line that is about one cell of a run, in parts that are quoted for a shell.
struct CellCommand {
  /// An empty `server` is the local farm.
  static CellCommand Repro(std::string_view run, std::string_view server);
  static CellCommand Log(std::string_view run, std::string_view server);

  /// page/panel.js puts the parts together in the same way.
  std::string For(const Subject& subject, std::string_view toolchain) const;

  std::string start;
  /// Each has a space before it.
  std::string flags;
};

}  // namespace opgrid
