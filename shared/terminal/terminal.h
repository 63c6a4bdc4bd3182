#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

enum class Tone { kPlain, kHeading, kGood, kDoubtful, kBad };

struct Terminal {
  /// What the descriptor leads to. Anything but a terminal gets the defaults.
  static Terminal Of(int descriptor);

  std::string Paint(std::string_view text, Tone tone) const;

  bool is_interactive = false;
  bool has_colour = false;
  size_t width = 160;
};

/// One line on standard error.
void Say(std::string_view news);

/// Writes to standard output. A reader that has gone, as after `| head`, is no error.
void Print(std::string_view text);

/// Fails if any Print has failed, as on a full disk.
Expected<> CheckPrinted();

}  // namespace opgrid
