#include "report/summary/layout.h"

#include <algorithm>

#include "shared/base/lists.h"
#include "shared/base/text.h"

namespace opgrid {

std::string Layout::Line(std::string_view label, std::string_view text, size_t lines) const {
  if (text.empty()) return "";
  // Each break between words wastes some room.
  const size_t room = lines * (terminal.width - label.size()) - (lines - 1) * 16;
  const std::string printable = Printable(text);
  return Wrap(label, everything ? printable : Shorten(printable, room), terminal.width);
}

std::string Layout::List(std::string_view label, const std::vector<std::string>& items,
                         size_t lines) const {
  if (items.empty()) return "";
  const auto first = [&](size_t shown) {
    return Wrap(label, Printable(JoinFirst(items, shown)), terminal.width);
  };
  const auto fits = [&](size_t shown) {
    return std::cmp_less_equal(std::ranges::count(first(shown), '\n'), lines);
  };
  if (everything || fits(items.size())) return first(items.size());
  size_t shown = 1;
  while (shown < items.size() && fits(shown + 1)) ++shown;
  return first(shown);
}

}  // namespace opgrid
