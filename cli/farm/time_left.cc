#include "cli/farm/time_left.h"

#include <cmath>
#include <format>

namespace opgrid {
namespace {

/// The largest jobs go first, so the pace of old ones says little.
constexpr std::chrono::seconds kRecent{60};
constexpr uint64_t kFewestJobs = 3;

}  // namespace

void TimeLeft::Note(uint64_t run, Clock::time_point now) {
  // A column that begins again takes its count back.
  if (!marks_.empty() && run < marks_.back().run) marks_.clear();
  if (marks_.empty() || run > marks_.back().run) marks_.push_back({now, run});
  while (marks_.size() > kFewestJobs + 1 && now - marks_[1].time > kRecent) marks_.pop_front();
}

std::string TimeLeft::Describe(uint64_t waiting, Clock::time_point now) const {
  if (waiting == 0 || marks_.empty()) return "";
  const uint64_t run = marks_.back().run - marks_.front().run;
  if (run < kFewestJobs) return "";
  const auto since = [now](const Mark& mark) {
    return std::chrono::duration<double>(now - mark.time).count();
  };
  const double seconds =
      since(marks_.front()) * static_cast<double>(waiting) / static_cast<double>(run);
  // What is left is not like the jobs before it.
  if (since(marks_.back()) > seconds) return "";
  return seconds < 90 ? std::format("about {} s left", 5 * std::lround(std::ceil(seconds / 5)))
                      : std::format("about {} min left", std::lround(seconds / 60));
}

}  // namespace opgrid
