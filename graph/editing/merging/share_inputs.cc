#include <algorithm>
#include <map>
#include <ranges>

#include "graph/changes/names.h"
#include "graph/changes/sites.h"
#include "graph/changes/types.h"
#include "graph/editing/merging/steps.h"
#include "graph/editing/near_names.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

using Renames = std::map<std::string, std::string>;

/// By name. If no name is in every part, and all have as many inputs, by position.
Expected<std::vector<std::vector<std::string>>> ChooseFeeds(std::span<const MergePart> parts) {
  std::vector<std::vector<std::string>> feeds;
  std::map<std::string, size_t> takers;
  for (const MergePart& part : parts) {
    feeds.emplace_back();
    for (const onnx::ValueInfoProto* input : FedInputs(part.model.graph())) {
      feeds.back().push_back(input->name());
      ++takers[input->name()];
    }
  }
  const bool alike =
      std::ranges::all_of(feeds, [&](const auto& own) { return own.size() == feeds[0].size(); });
  if (alike && !std::ranges::contains(std::views::values(takers), parts.size())) {
    TRY(CheckPositions(parts, feeds));
    return std::vector(parts.size(), feeds[0]);
  }
  for (const auto& [part, own] : std::views::zip(parts, feeds)) {
    for (std::string& name : own) {
      if (takers[name] == 1) name.insert(0, part.prefix);
    }
  }
  return feeds;
}

/// `dimensions` are the names of the shared inputs' sizes, which keep their meaning across parts.
void AddPrefix(MergePart& part, const Renames& inputs, const Renames& dimensions) {
  const auto rename = [&](const Renames& exceptions, const std::string& name) {
    return exceptions.contains(name) ? exceptions.at(name) : part.prefix + name;
  };
  onnx::GraphProto& graph = *part.model.mutable_graph();
  ForEachValueName(graph, [&](std::string& name) { name = rename(inputs, name); });
  // A runtime takes two sizes with one name for equal, and reuses memory on the strength of that.
  ForEachDimension(graph, [&](onnx::TensorShapeProto::Dimension& size) {
    if (!size.dim_param().empty()) size.set_dim_param(rename(dimensions, size.dim_param()));
  });
  for (const NodeSite& site : AllSites(graph)) {
    if (!site.node->name().empty()) site.node->set_name(part.prefix + site.node->name());
  }
}

Renames SharedDimensions(const MergePart& part, const std::vector<std::string>& feeds,
                         const std::map<std::string, onnx::TypeProto>& shared) {
  Renames dimensions;
  for (const auto& [input, feed] : std::views::zip(FedInputs(part.model.graph()), feeds)) {
    if (!shared.contains(feed)) continue;
    for (const auto& [own, common] : std::views::zip(input->type().tensor_type().shape().dim(),
                                                     shared.at(feed).tensor_type().shape().dim())) {
      if (!common.dim_param().empty()) dimensions.emplace(own.dim_param(), common.dim_param());
    }
  }
  return dimensions;
}

}  // namespace

Expected<> CheckPositions(std::span<const MergePart> parts,
                          const std::vector<std::vector<std::string>>& names) {
  std::map<std::string_view, std::pair<const MergePart*, size_t>> first_seen;
  for (const auto& [part, own] : std::views::zip(parts, names)) {
    for (size_t at = 0; at < own.size(); ++at) {
      const auto [other, position] = first_seen.try_emplace(own[at], &part, at).first->second;
      if (position == at || other == &part) continue;
      return Invalid(
          "'{}' is in one place in {} and in another in {}, and other names differ; give "
          "them all the same names with 'opgrid edit --rename'",
          own[at], other->name, part.name);
    }
  }
  return {};
}

Expected<> ShareInputs(std::span<MergePart> parts, Merged& merged) {
  merged.feeds = TRY(ChooseFeeds(parts));
  std::map<std::string, onnx::TypeProto> types;
  std::map<std::string, onnx::TypeProto> shared;
  for (const auto& [part, feeds] : std::views::zip(parts, merged.feeds)) {
    for (const auto& [input, feed] : std::views::zip(FedInputs(part.model.graph()), feeds)) {
      const auto [known, is_first] = types.emplace(feed, input->type());
      if (is_first) continue;
      if (Contradict(known->second, input->type())) {
        return Invalid("the input '{}' is {}, but {} takes {}", feed,
                       DescribeTypeProto(known->second), part.name,
                       DescribeTypeProto(input->type()));
      }
      Adopt(known->second, input->type());
      shared[feed] = known->second;
    }
  }
  if (shared.empty() && !types.empty()) {
    return Invalid("the models share no input; give it one name with 'opgrid edit --rename'");
  }
  merged.notes.push_back("shared input: " + ListNames({std::from_range, std::views::keys(shared)}));

  onnx::GraphProto& graph = *merged.model.mutable_graph();
  for (const auto& [part, feeds] : std::views::zip(parts, merged.feeds)) {
    const auto inputs = FedInputs(part.model.graph());
    Renames renames;
    for (const auto& [input, feed] : std::views::zip(inputs, feeds)) renames[input->name()] = feed;
    AddPrefix(part, renames, SharedDimensions(part, feeds, shared));
    for (const onnx::ValueInfoProto* input : inputs) {
      if (types.erase(input->name()) == 0) continue;
      onnx::ValueInfoProto& declared = *graph.add_input() = *input;
      if (shared.contains(input->name())) *declared.mutable_type() = shared.at(input->name());
    }
  }
  return {};
}

}  // namespace opgrid
