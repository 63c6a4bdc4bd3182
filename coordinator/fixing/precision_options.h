#pragma once

#include <functional>
#include <optional>

#include "coordinator/fixing/fix_context.h"

namespace opgrid {

using ToolOptions = google::protobuf::RepeatedPtrField<v1::ToolOption>;

/// What the toolchain makes of one model with these options.
using OptionsJudge = std::function<Eventually<v1::Result>(const ToolOptions&)>;

struct PrecisionOptions {
  ToolOptions options;
  v1::Result result;
  /// The arithmetic of the nodes that are in 16 bits.
  uint64_t widened_operations = 0;
};

/// For a revision that is wrong due to precision: another way to calibrate, or else 16 bits for as
/// few nodes as make it work.
Eventually<std::optional<PrecisionOptions>> FindPrecisionOptions(FixContext& fix,
                                                                 const Revision& revision,
                                                                 const OptionsJudge& judge);

/// Whether its culprit is a Concat that next to no arithmetic follows. The CPU can then join the
/// pieces, which costs less than any option.
Eventually<bool> LosesInLastConcat(FixContext& fix, const Revision& revision);

}  // namespace opgrid
