#pragma once

#include <string>
#include <string_view>

namespace opgrid {

/// Keeps the start and the end of a child's output, however much it writes.
class BoundedLog {
 public:
  static constexpr size_t kDefaultLimit = 1 << 20;

  explicit BoundedLog(size_t limit = kDefaultLimit) : half_(limit / 2) {}

  void AddLine(std::string_view line);

  /// At most the limit, plus a line that says how much was left out.
  std::string Text() const;
  /// The last line that is not blank, or nothing.
  std::string LastLine() const;

 private:
  size_t half_;
  std::string head_;
  std::string tail_;
  size_t dropped_ = 0;
};

}  // namespace opgrid
