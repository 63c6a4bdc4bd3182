#include "graph/editing/selection.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "graph/changes/wiring.h"
#include "graph/editing/near_names.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr std::string_view kByOperator = "op:";

std::vector<std::string> LabelsOf(const std::vector<NodeSite>& sites) {
  return {std::from_range, std::views::transform(sites, &NodeSite::Label)};
}

std::vector<NodeSite> Exactly(std::vector<NodeSite> sites, const std::string& name) {
  std::erase_if(sites, [&](auto& site) { return site.Label() != name && "#" + site.path != name; });
  return sites;
}

std::unexpected<Error> NoMatch(const onnx::ModelProto& model, const std::vector<NodeSite>& sites,
                               const std::string& pattern) {
  std::vector<std::string> operators;
  operators.reserve(sites.size());
  for (const NodeSite& site : sites)
    operators.push_back(std::format("op:{}", site.node->op_type()));
  std::string hint;
  if (std::ranges::contains(operators, "op:" + pattern)) {
    hint = std::format("; for the nodes of that operator, write op:{}", pattern);
  } else if (!model.functions().empty()) {
    hint = "; --inline-functions brings the nodes of local functions within reach";
  }
  return NotFound(
      "no node matches; the nearest are {}{}",
      NearNames(pattern, pattern.starts_with(kByOperator) ? operators : LabelsOf(sites)), hint);
}

}  // namespace

Expected<std::vector<NodeSite>> MatchNodes(onnx::ModelProto& model, const std::string& pattern) {
  // It would match everything, and is more likely a variable that was never set.
  if (pattern.empty()) return Invalid("the pattern is empty; '.' matches every node");
  const std::vector<NodeSite> sites = AllSites(*model.mutable_graph());
  const RE2 regex(pattern, RE2::Quiet);
  const auto found_in = [&](const std::string& name) { return RE2::PartialMatch(name, regex); };
  const auto matches = [&](const NodeSite& site) {
    const onnx::NodeProto& node = *site.node;
    if (pattern.starts_with(kByOperator))
      return node.op_type() == pattern.substr(kByOperator.size());
    return found_in(site.Label()) ||
           (node.name().empty() && std::ranges::any_of(node.output(), found_in));
  };
  std::vector<NodeSite> found(std::from_range, std::views::filter(sites, matches));
  // A name such as "Linear[fc]/Gemm" does not match itself.
  if (found.empty()) found = Exactly(sites, pattern);
  if (!found.empty()) return found;
  if (!regex.ok()) return Invalid("that is no regular expression: {}", regex.error());
  return NoMatch(model, sites, pattern);
}

Expected<std::vector<NodeSite>> SelectNodes(onnx::ModelProto& model, const std::string& pattern) {
  std::vector<NodeSite> named = Exactly(AllSites(*model.mutable_graph()), pattern);
  if (named.empty()) return MatchNodes(model, pattern);
  return named;
}

std::string ListNodes(const std::vector<NodeSite>& sites) { return ListNames(LabelsOf(sites)); }

Expected<onnx::GraphProto*> FindValue(onnx::GraphProto& graph, const std::string& value) {
  std::vector<onnx::GraphProto*> homes;
  std::vector<std::string> all;
  ForEachGraph(graph, [&](onnx::GraphProto& each) {
    const std::vector<std::string> defined = DefinedValues(each);
    if (std::ranges::contains(defined, value)) homes.push_back(&each);
    all.append_range(defined);
  });
  if (homes.size() == 1 || std::ranges::contains(homes, &graph)) return homes.front();
  if (!homes.empty()) return Invalid("several subgraphs have a value '{}'", value);
  if (const std::vector<NodeSite> named = Exactly(AllSites(graph), value); !named.empty()) {
    return NotFound("'{}' is a node, not a value; it gives {}", value,
                    ListNames({std::from_range, named[0].node->output()}));
  }
  return NotFound("there is no value '{}'; the nearest are {}", value,
                  NearNames(value, std::move(all)));
}

Expected<std::vector<std::string>> SelectValues(onnx::GraphProto& graph, const std::string& list) {
  const Wiring wiring(graph);
  if (wiring.Defines(list)) return std::vector{list};
  std::vector<std::string> values;
  for (const std::string_view part : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    const std::string value(absl::StripAsciiWhitespace(part));
    if (!wiring.Defines(value)) {
      TRY(FindValue(graph, value));
      return Invalid("'{}' exists only inside a subgraph", value);
    }
    if (!std::ranges::contains(values, value)) values.push_back(value);
  }
  if (values.empty()) return Invalid("name a value");
  return values;
}

}  // namespace opgrid
