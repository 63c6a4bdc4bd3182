#include "coordinator/followups/hints.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <unordered_set>

namespace opgrid {
namespace {

/// A text that names more is a listing of the model.
constexpr size_t kMostNamed = 2;

Positions NamedIn(std::string_view text, const v1::Outline& outline) {
  std::unordered_set<std::string_view> words;
  for (std::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" \t\r\n'\"`()[]{}<>,!="), absl::SkipEmpty())) {
    words.insert(word);
    if (word.ends_with(':') || word.ends_with('.')) words.insert(word.substr(0, word.size() - 1));
  }
  // Exporters number their tensors, and messages are full of other numbers.
  const auto is_mentioned = [&](const std::string& name) {
    return name.find_first_not_of("0123456789") != std::string::npos && words.contains(name);
  };
  Positions named;
  for (int position = 0; position < outline.nodes_size(); ++position) {
    const v1::OutlineNode& node = outline.nodes(position);
    if (is_mentioned(node.name()) || std::ranges::any_of(node.outputs(), is_mentioned)) {
      named.push_back(position);
    }
  }
  return named.size() > kMostNamed ? Positions() : named;
}

}  // namespace

Hints FindHints(const v1::Outline& outline, const v1::Result& finding, const BlobStore& blobs) {
  Hints hints;
  if (finding.outputs().empty()) {
    hints.named = NamedIn(finding.message(), outline);
    if (hints.named.empty()) hints.named = NamedIn(blobs.Read(finding.log()).value_or(""), outline);
    return hints;
  }
  const auto gives_wrong_output = [&](const v1::OutlineNode& node) {
    return std::ranges::any_of(finding.outputs(), [&](const v1::NamedValue& wrong) {
      return std::ranges::contains(node.outputs(), wrong.name());
    });
  };
  const auto first = std::ranges::find_if(outline.nodes(), gives_wrong_output);
  if (first != outline.nodes().end()) hints.wrong = first - outline.nodes().begin();
  return hints;
}

}  // namespace opgrid
