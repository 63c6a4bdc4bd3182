#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "shared/terminal/terminal.h"

namespace opgrid {

/// How much room a summary has.
struct Layout {
  /// `text` after its label, made printable and cut to about `lines` lines. Empty if it is empty.
  std::string Line(std::string_view label, std::string_view text, size_t lines = 1) const;

  /// As Line, for a list, which is cut between items and says how many are left.
  std::string List(std::string_view label, const std::vector<std::string>& items,
                   size_t lines = 1) const;

  Terminal terminal;
  /// Nothing is cut.
  bool everything = false;
};

}  // namespace opgrid
