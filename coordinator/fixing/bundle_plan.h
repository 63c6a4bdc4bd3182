#pragma once

#include "coordinator/fixing/fix_context.h"

namespace opgrid {

/// Goes on from where the search for a drop-in ended, with `last` and as `drop_in` says. It tries
/// approximations if they are allowed, then the toolchain's options, then a split.
Eventually<v1::Bundle> PlanBundle(FixContext& fix, const Revision& original, const Revision& last,
                                  const v1::Fix& drop_in);

}  // namespace opgrid
