#pragma once

#include <concepts>
#include <format>
#include <string>
#include <string_view>

#include "report/formats/escaping.h"

namespace opgrid {

/// A piece of a page. Markup can only come from a literal, so users' text always stays text.
class Html {
 public:
  template <typename>
  using AsText = std::string;

  Html() = default;
  // NOLINTBEGIN(google-explicit-constructor): text becomes Html only by being escaped.
  Html(std::string_view text) : markup_(EscapeMarkup(text)) {}
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}
  Html(std::integral auto number) : markup_(std::to_string(number)) {}
  // NOLINTEND(google-explicit-constructor)

  /// As std::format. Each part is Html, text or a whole number.
  template <typename... Parts>
  static Html Of(std::format_string<AsText<Parts>...> markup, const Parts&... parts) {
    Html html;
    html.markup_ = std::format(markup, std::string(Html(parts).markup_)...);
    return html;
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }

  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

}  // namespace opgrid
