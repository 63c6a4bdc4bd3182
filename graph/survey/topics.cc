#include "graph/survey/topics.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "graph/survey/operator_versions.h"
#include "shared/base/spelling.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

std::vector<Topic> ListTopics() {
  std::map<std::string_view, const OperatorDescription*> described;
  for (const auto table :
       {DescribeElementwise(), DescribeWindows(), DescribeSampling(), DescribeReductions(),
        DescribeMatrices(), DescribeMoves(), DescribeIndexing(), DescribeQuantised(),
        DescribeSources(), DescribeContainers()}) {
    for (const OperatorDescription& description : table) {
      for (const std::string_view op : absl::StrSplit(description.ops, ' '))
        described[op] = &description;
    }
  }
  std::vector<Topic> topics;
  for (const std::string& op : ListStandardOperators())
    topics.push_back({op, described.contains(op) ? described.at(op) : nullptr});
  for (const auto table : {DescribeVisionPatterns(), DescribeLanguagePatterns()}) {
    for (const PatternDescription& pattern : table)
      topics.push_back({.name = std::string(pattern.name), .pattern = &pattern});
  }
  return topics;
}

}  // namespace

Expected<std::vector<Topic>> ChooseTopics(std::span<const std::string> names) {
  std::vector<Topic> topics = ListTopics();
  std::set<std::string> chosen;
  for (const std::string& name : names) {
    const std::string wanted = absl::AsciiStrToLower(name);
    const Topic& nearest = *std::ranges::min_element(topics, {}, [&](const Topic& topic) {
      return EditDistance(wanted, absl::AsciiStrToLower(topic.name));
    });
    if (!absl::EqualsIgnoreCase(nearest.name, name)) {
      return Invalid("'{}' is no standard operator of ONNX, and no pattern; the nearest name is {}",
                     Printable(name), nearest.name);
    }
    chosen.insert(nearest.name);
  }
  if (!names.empty())
    std::erase_if(topics, [&](const Topic& each) { return !chosen.contains(each.name); });
  return topics;
}

}  // namespace opgrid
