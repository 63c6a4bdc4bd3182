// --rename

#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>

#include "graph/changes/names.h"
#include "graph/changes/sites.h"
#include "graph/editing/edits/edit.h"
#include "graph/editing/near_names.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

/// By the kind of thing that has them.
std::map<std::string, std::set<std::string>> NamesInUse(onnx::GraphProto& graph) {
  std::map<std::string, std::set<std::string>> names;
  ForEachValueName(graph, [&](const std::string& name) { names["value"].insert(name); });
  for (const NodeSite& site : AllSites(graph)) names["node"].insert(site.Label());
  ForEachDimension(graph, [&](const onnx::TensorShapeProto::Dimension& size) {
    if (!size.dim_param().empty()) names["dimension"].insert(size.dim_param());
  });
  return names;
}

void Follow(EditedModel& work, const std::string& old, const std::string& name) {
  const auto earlier = work.former_names.extract(old);
  work.former_names[name] = earlier ? earlier.mapped() : old;
  for (std::set<std::string>* values : {&work.spared, &work.inserted}) {
    if (values->erase(old) > 0) values->insert(name);
  }
}

}  // namespace

Expected<std::string> Rename(EditedModel& work, EditArguments arguments) {
  const std::string_view text = arguments[0];
  const size_t sign = text.rfind('=');
  if (sign == std::string_view::npos) return Invalid("write it as OLD=NEW");
  const std::string name(absl::StripAsciiWhitespace(text.substr(sign + 1)));
  if (name.empty()) return Invalid("the new name is empty");
  const auto in_use = NamesInUse(work.graph());
  std::vector<std::string> all;
  for (const auto& named : std::views::values(in_use)) all.append_range(named);
  std::string old(text.substr(0, sign));
  if (!std::ranges::contains(all, old)) absl::StripAsciiWhitespace(&old);

  std::vector<std::string> kinds;
  for (const auto& [kind, named] : in_use) {
    if (!named.contains(old)) continue;
    // Two dimensions with one name are thereby declared equal.
    if (kind != "dimension" && named.contains(name)) {
      return Invalid("a {} is already named '{}'", kind, name);
    }
    if (kind == "value") Follow(work, old, name);
    kinds.push_back("the " + kind);
  }
  if (kinds.empty()) {
    return NotFound("nothing is named '{}'; the nearest are {}", old, NearNames(old, all));
  }
  RenameValues(work.graph(), {{old, name}});
  ForEachDimension(work.graph(), [&](onnx::TensorShapeProto::Dimension& size) {
    if (size.dim_param() == old) size.set_dim_param(name);
  });
  for (const NodeSite& site : AllSites(work.graph())) {
    if (site.Label() == old) site.node->set_name(name);
  }
  return "renamed " + Join(kinds, " and ");
}

}  // namespace opgrid
