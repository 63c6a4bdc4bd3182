#include "coordinator/replay/losses.h"

#include <utility>

namespace opgrid {

bool Losses::NoteResult(const std::string& toolchain, const std::string& trial, bool lacks_input) {
  if (!Note(toolchain + " " + trial)) return false;
  pending_.results[toolchain].push_back(trial);
  pending_.needs_sharding |= lacks_input;
  return true;
}

bool Losses::NoteFailure(const std::string& message) {
  if (!Note(message)) return false;
  pending_.needs_sharding = true;
  return true;
}

Losses::Pending Losses::TakePending() {
  for (const std::string& subject : std::exchange(noted_, {})) ++repairs_[subject];
  return std::exchange(pending_, {});
}

bool Losses::Note(const std::string& subject) {
  constexpr int kMostRepairs = 3;
  const auto earlier = repairs_.find(subject);
  if (has_given_up_ || (earlier != repairs_.end() && earlier->second == kMostRepairs)) return false;
  noted_.insert(subject);
  return true;
}

}  // namespace opgrid
