#include <algorithm>
#include <ranges>

#include "graph/changes/names.h"
#include "graph/changes/types.h"
#include "graph/changes/wiring.h"
#include "graph/core/attributes.h"
#include "graph/core/loaded_model.h"
#include "graph/editing/merging/steps.h"

namespace opgrid {
namespace {

constexpr std::string_view kWayOut = "--combine none keeps every output";

const onnx::ValueInfoProto& OutputOf(std::span<const MergePart> parts, const Term& term) {
  return parts[term.part].model.graph().output(term.output);
}

/// The type that the terms must agree on. Along the axis of a concatenation they need not.
Expected<onnx::TypeProto> Comparable(const onnx::ValueInfoProto& output, const MergeRules& rules) {
  onnx::TypeProto type = output.type();
  const Value blank{type.tensor_type().elem_type()};
  const bool is_tensor = FindElementType(blank.type) != nullptr;
  bool fits = is_tensor;
  if (rules.combination != Combination::kConcat) {
    fits = is_tensor && (blank.IsFloat() || (rules.combination == Combination::kSum &&
                                             blank.Holds(ElementType::Kind::kInteger)));
  }
  if (!fits) {
    return Invalid("the output '{}' is {}, which cannot be combined so; {}", output.name(),
                   DescribeTypeProto(type), kWayOut);
  }
  if (rules.combination != Combination::kConcat) return type;
  const int rank = type.tensor_type().shape().dim_size();
  if (rules.axis < -rank || rules.axis >= rank) {
    return Invalid("the output '{}' is {}, so it has no axis {}", output.name(),
                   DescribeTypeProto(type), rules.axis);
  }
  const int axis = static_cast<int>((rules.axis + rank) % rank);
  type.mutable_tensor_type()->mutable_shape()->mutable_dim(axis)->Clear();
  return type;
}

/// Add would broadcast where the shapes differ, which nobody means.
Expected<> CheckTerms(std::span<const MergePart> parts, const std::vector<Term>& terms,
                      const MergeRules& rules) {
  for (const Term& one : terms) {
    const onnx::TypeProto type = TRY(Comparable(OutputOf(parts, one), rules));
    for (const Term& other : terms | std::views::take(one.part)) {
      if (!Contradict(type, TRY(Comparable(OutputOf(parts, other), rules)))) continue;
      const auto describe = [&](const Term& term) {
        return std::format("'{}' of {} is {}", OutputOf(parts, term).name(), parts[term.part].name,
                           DescribeTypeProto(OutputOf(parts, term).type()));
      };
      return Invalid("the output {}, but {}; {}", describe(other), describe(one), kWayOut);
    }
  }
  return {};
}

/// The last node that it adds gives the result.
void AddCombination(onnx::ModelProto& model, const std::vector<std::string>& values,
                    const onnx::TypeProto& type, const MergeRules& rules, const std::string& stem,
                    Names& names) {
  onnx::GraphProto& graph = *model.mutable_graph();
  const auto add = [&](std::string_view op, const std::vector<std::string>& inputs) -> auto& {
    const std::string name = names.Fresh(std::format("{}/{}", stem, op));
    return AddNode(graph, op, name, inputs, {names.Fresh(name + "_output")});
  };
  if (rules.combination == Combination::kConcat) {
    // Before opset 11 it takes no negative axis.
    const int rank = type.tensor_type().shape().dim_size();
    SetInt(add("Concat", values), "axis", (rules.axis + rank) % rank);
    return;
  }
  // Add takes two inputs, and far more toolchains have it than Sum.
  std::string total = values.front();
  for (const std::string& value : values | std::views::drop(1)) {
    total = add("Add", {total, value}).output(0);
  }
  if (rules.combination != Combination::kMean) return;
  const Value count =
      MakeTensor(type.tensor_type().elem_type(), {}, [&](size_t) { return values.size(); });
  onnx::NodeProto& quotient =
      add("Div", {total, AddConstant(model, graph, count, names.Fresh(stem + "/count"))});
  if (ReadDialect(model).opsets[""] < 7) SetInt(quotient, "broadcast", 1);
}

}  // namespace

Expected<> PairOutputs(std::span<const MergePart> parts, const MergeRules& rules, Merged& merged) {
  const auto& first = parts.front().model.graph().output();
  const auto name_of = &onnx::ValueInfoProto::name;
  const bool by_name = std::ranges::all_of(parts, [&](const MergePart& part) {
    return std::ranges::is_permutation(first, part.model.graph().output(), {}, name_of, name_of);
  });
  if (rules.combination != Combination::kNone) merged.terms.resize(first.size());
  for (size_t part = 0; part < parts.size(); ++part) {
    const auto& outputs = parts[part].model.graph().output();
    if (rules.combination == Combination::kNone) {
      for (int at = 0; at < outputs.size(); ++at) merged.terms.push_back({{part, at}});
      continue;
    }
    if (outputs.size() != first.size()) {
      return Invalid("{} and {} have different numbers of outputs, {} and {}; {}", parts[0].name,
                     parts[part].name, first.size(), outputs.size(), kWayOut);
    }
    for (int at = 0; at < first.size(); ++at) {
      const auto named = std::ranges::find(outputs, first[at].name(), name_of);
      merged.terms[at].push_back({part, by_name ? static_cast<int>(named - outputs.begin()) : at});
    }
  }
  if (rules.combination == Combination::kNone) return {};
  if (!by_name) {
    std::vector<std::vector<std::string>> names;
    for (const MergePart& part : parts) {
      names.emplace_back(std::from_range,
                         part.model.graph().output() | std::views::transform(name_of));
    }
    TRY(CheckPositions(parts, names));
  }
  for (const std::vector<Term>& terms : merged.terms) TRY(CheckTerms(parts, terms, rules));
  return {};
}

Expected<> CombineOutputs(std::span<const MergePart> parts, const MergeRules& rules,
                          Merged& merged) {
  onnx::GraphProto& graph = *merged.model.mutable_graph();
  if (rules.combination != Combination::kNone && !ReadDialect(merged.model).opsets.contains("")) {
    return Invalid("no model imports ONNX's own operators; {}", kWayOut);
  }
  Names names(graph);
  for (const std::vector<Term>& terms : merged.terms) {
    onnx::ValueInfoProto output = OutputOf(parts, terms.front());
    if (rules.combination != Combination::kNone) {
      std::vector<std::string> values;
      values.reserve(terms.size());
      for (const Term& term : terms) {
        // Inference knows nothing else about the output of a custom operator.
        values.push_back((*graph.add_value_info() = OutputOf(parts, term)).name());
      }
      std::string_view name = output.name();
      if (name.starts_with(parts[0].prefix)) name.remove_prefix(parts[0].prefix.size());
      output.set_name(names.Fresh(name));
      *output.mutable_type() = TRY(Comparable(output, rules));
      AddCombination(merged.model, values, output.type(), rules, output.name(), names);
      graph.mutable_node()->rbegin()->set_output(0, output.name());
    }
    *graph.add_output() = std::move(output);
  }
  RefreshTypes(merged.model, /*complete=*/true);
  return {};
}

}  // namespace opgrid
