#include "cli/commands/subject.h"

#include <algorithm>

namespace opgrid {

Expected<const v1::Case*> FindCase(const v1::Plan& plan, const std::string& subject) {
  if (std::ranges::contains(plan.models(), subject, &v1::Model::name)) return nullptr;
  const v1::Case* found = nullptr;
  for (const v1::Case& one : plan.cases()) {
    if (!one.id().starts_with(subject)) continue;
    if (found != nullptr) return Invalid("several cases begin with '{}'", subject);
    found = &one;
  }
  if (found == nullptr) return NotFound("the run has no case or model '{}'", subject);
  return found;
}

}  // namespace opgrid
