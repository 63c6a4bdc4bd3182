#include "shared/process/bounded_log.h"

#include <absl/strings/ascii.h>

#include <format>

namespace opgrid {

void BoundedLog::AddLine(std::string_view line) {
  for (const std::string_view piece : {line, std::string_view("\n")}) {
    const size_t room = std::min(half_ - head_.size(), piece.size());
    head_ += piece.substr(0, room);
    tail_ += piece.substr(room);
  }
  // Trimming only at twice the size keeps a flood linear.
  if (tail_.size() > 2 * half_) {
    dropped_ += tail_.size() - half_;
    tail_.erase(0, tail_.size() - half_);
  }
}

std::string BoundedLog::Text() const {
  const size_t excess = tail_.size() > half_ ? tail_.size() - half_ : 0;
  if (dropped_ + excess == 0) return head_ + tail_;
  return std::format("{}\n[opgrid left out {} bytes here]\n{}", head_, dropped_ + excess,
                     std::string_view(tail_).substr(excess));
}

std::string BoundedLog::LastLine() const {
  const std::string text = Text();
  const std::string_view trimmed = absl::StripTrailingAsciiWhitespace(text);
  return std::string(absl::StripLeadingAsciiWhitespace(trimmed.substr(trimmed.rfind('\n') + 1)));
}

}  // namespace opgrid
