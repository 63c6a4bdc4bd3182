#pragma once

#include <string_view>

namespace opgrid {

/// Whether a tool's words tell of a lack of memory, disk, descriptors or processes. It errs towards
/// yes, which costs a result that is neither cached nor reduced.
bool SpeaksOfShortage(std::string_view text);

}  // namespace opgrid
