#include "graph/survey/operator_versions.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "graph/core/validity.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

/// Before it, broadcasts had other rules. Few toolchains take such models.
constexpr int kOldestOpset = 7;
/// The most common of the opsets before the usual one.
constexpr int kCommonOldOpset = 11;

/// Null in an opset that lacks the operator, or has deprecated it.
const onnx::OpSchema* LiveSchema(const std::string& op, int64_t opset) {
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op, static_cast<int>(opset));
  return schema == nullptr || schema->Deprecated() ? nullptr : schema;
}

/// Equal for versions in which a node is written alike.
std::string SignatureOf(const onnx::OpSchema& schema) {
  std::set<std::string> parts;
  for (const auto& [name, attribute] : schema.attributes())
    parts.insert(name + attribute.default_value.SerializeAsString());
  return std::format("{} {} {} {}", schema.min_input(), schema.inputs().size(),
                     schema.outputs().size(), Join(parts));
}

}  // namespace

std::vector<int64_t> ListUsualOpsets(const std::string& op) {
  std::vector<int64_t> opsets;
  for (int64_t opset = kUsualOpset; opset <= NewestOpset(""); ++opset) {
    const onnx::OpSchema* schema = LiveSchema(op, opset);
    if (schema != nullptr && (opsets.empty() || schema->since_version() == opset))
      opsets.push_back(opset);
  }
  for (int64_t opset = kUsualOpset; opsets.empty() && opset > 0; --opset) {
    if (LiveSchema(op, opset) != nullptr) opsets.push_back(opset);
  }
  return opsets;
}

std::string DescribeOpsets(const std::string& op) {
  const int64_t plain = ListUsualOpsets(op).front();
  std::array<std::vector<int64_t>, 3> tiers = {{{plain}}};
  std::set<std::string> signatures = {SignatureOf(*LiveSchema(op, plain))};
  std::set<const onnx::OpSchema*> versions = {LiveSchema(op, plain)};
  const auto offer = [&](int64_t opset) {
    const onnx::OpSchema* schema = LiveSchema(op, opset);
    if (schema == nullptr || !versions.insert(schema).second) return;
    const bool is_other = signatures.insert(SignatureOf(*schema)).second;
    tiers[!is_other ? 2 : (opset == kCommonOldOpset ? 0 : 1)].push_back(opset);
  };
  offer(kCommonOldOpset);
  for (int64_t opset = plain; opset >= kOldestOpset; --opset) offer(opset);
  for (int64_t opset = plain; opset <= NewestOpset(""); ++opset) offer(opset);
  return Join(std::views::transform(tiers, [](const auto& tier) { return Join(tier, "|"); }), ";");
}

std::string DescribeTypes(const std::string& op) {
  // In order of preference, each with its tier.
  static constexpr auto kTypes =
      std::to_array<std::pair<std::string_view, size_t>>({{"float32", 0},
                                                          {"float16", 1},
                                                          {"int64", 1},
                                                          {"int32", 2},
                                                          {"uint8", 2},
                                                          {"int8", 2},
                                                          {"bool", 2},
                                                          {"float64", 2},
                                                          {"bfloat16", 2},
                                                          {"int16", 2},
                                                          {"uint32", 2}});
  static const std::map<std::string_view, std::string_view> spellings = {{"float32", "float"},
                                                                         {"float64", "double"}};
  const onnx::OpSchema& newest = *LiveSchema(op, ListUsualOpsets(op).back());
  if (newest.inputs().empty()) return "float32";
  std::array<std::vector<std::string_view>, 3> tiers;
  for (const auto& [name, tier] : kTypes) {
    const std::string wanted =
        std::format("tensor({})", spellings.contains(name) ? spellings.at(name) : name);
    const auto is_wanted = [&](onnx::DataType type) { return type->contains(wanted); };
    if (std::ranges::any_of(newest.inputs()[0].GetTypes(), is_wanted))
      tiers[tiers[0].empty() ? 0 : tier].push_back(name);
  }
  if (tiers[0].empty()) return "string";
  return Join(std::views::transform(tiers, [](const auto& tier) { return Join(tier, "|"); }), ";");
}

std::vector<std::string> ListStandardOperators() {
  std::set<std::string> names;
  for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
    if (schema.domain().empty()) names.insert(schema.Name());
  }
  return {names.begin(), names.end()};
}

}  // namespace opgrid
