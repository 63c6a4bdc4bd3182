#pragma once

#include "worker/judging/judge.h"

namespace opgrid {

/// JudgeAnswer, for a pack. Gives its result one for each branch, unless the toolchain's answer
/// holds something that cannot be laid to a branch.
Expected<> JudgeBranches(const JudgeContext& context, const Task& task, Answer& answer);

}  // namespace opgrid
