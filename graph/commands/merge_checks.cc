#include "graph/commands/merge_checks.h"

#include <algorithm>
#include <deque>
#include <ranges>

#include "graph/sharding/doubts.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

Expected<Value> Concatenate(const std::vector<Value>& terms, int64_t signed_axis) {
  Sizes shape = terms.front().shape;
  const int64_t axis = signed_axis < 0 ? signed_axis + std::ssize(shape) : signed_axis;
  if (axis < 0 || axis >= std::ssize(shape)) return Invalid("it has no such axis");
  int64_t length = 0;
  for (const Value& term : terms) {
    if (term.shape.size() == shape.size()) shape[axis] = term.shape[axis];
    if (term.shape != shape) return Invalid("the models give it different shapes");
    length += shape[axis];
  }
  shape[axis] = length;
  const size_t rows = *CountElements(std::span(shape).first(axis));
  const size_t row_length = *CountElements(std::span(shape).subspan(axis));
  return MakeTensor(terms.front().type, shape, [&](size_t index) {
    size_t column = index % row_length;
    const Value* term = terms.data();
    for (; column >= term->count() / rows; ++term) column -= term->count() / rows;
    return term->At(index / row_length * (term->count() / rows) + column);
  });
}

Expected<Value> Combine(const std::vector<Value>& terms, const MergeRules& rules) {
  Value total = terms.front();
  if (rules.combination == Combination::kNone) return total;
  if (!total.IsNumeric() || total.Holds(ElementType::Kind::kComplex)) {
    return Unavailable("it does not hold real numbers");
  }
  if (rules.combination == Combination::kConcat) return Concatenate(terms, rules.axis);
  for (const Value& term : terms | std::views::drop(1)) {
    if (term.shape != total.shape) return Invalid("the models give it different shapes");
    total =
        MakeTensor(total.type, total.shape, [&](size_t at) { return total.At(at) + term.At(at); });
  }
  if (rules.combination == Combination::kSum) return total;
  return MakeTensor(total.type, total.shape,
                    [&](size_t at) { return total.At(at) / terms.size(); });
}

Likeness CompareMerged(const std::string& name, const std::vector<Term>& terms,
                       std::vector<Evaluation>& separate, const Datum& actual,
                       const MergeRules& rules) {
  Datum expected;
  std::vector<Value> values;
  for (const Term& term : terms) {
    const Datum& own = separate[term.part].outputs()[term.output];
    if (own.missing) expected.missing = own.missing;
    Inherit(expected.doubts, own.doubts);
    expected.doubts.step += own.doubts.step;
    values.push_back(own.value());
  }
  if (!expected.missing) {
    const Expected<Value> combined = Combine(values, rules);
    if (!combined) {
      const bool is_wrong = combined.error().kind == Error::Kind::kInvalid;
      return {is_wrong ? Likeness::Kind::kDifferent : Likeness::Kind::kUnknown,
              std::format("'{}' cannot be combined: {}", name, combined.error().message)};
    }
    expected.operand.value = *combined;
  }
  return CompareOutput(name, expected, actual, [&] {
    double noise = 0;
    for (const Term& term : terms) noise += separate[term.part].NoiseOf(term.output);
    return noise;
  });
}

}  // namespace

Expected<Verification> VerifyMerge(std::vector<MergePart> parts, const Merged& merged,
                                   const MergeRules& rules, const GivenInputs& given) {
  Reference reference;
  const LoadedModel whole = TRY(LoadModel(merged.model, merged.data_files));
  const auto samples = given.Samples(whole, kVerificationSeeds, reference);
  if (!samples) return Verification{{Likeness::Kind::kUnknown, samples.error().message}};
  std::deque<LoadedModel> models;
  std::deque<Walker> walkers;
  for (MergePart& part : parts) {
    models.push_back(TRY(LoadModel(std::move(part.model), part.data_files)));
    walkers.emplace_back(models.back(), reference);
  }

  const onnx::GraphProto& graph = whole.proto.graph();
  Verification verification{.samples = samples->size()};
  for (const Sample& sample : *samples) {
    std::map<std::string, Value> by_name;
    for (const auto& [input, value] : std::views::zip(FedInputs(graph), sample)) {
      by_name[input->name()] = value;
    }
    std::vector<Evaluation> separate;
    for (const auto& [walker, feeds] : std::views::zip(walkers, merged.feeds)) {
      const auto find = [&](const std::string& name) { return by_name.at(name); };
      separate.emplace_back(walker, Sample(std::from_range, std::views::transform(feeds, find)));
    }
    const Data actual = Walker(whole, reference).Rehearse(sample).outputs;
    for (int at = 0; at < graph.output_size(); ++at) {
      verification.likeness.Add(
          CompareMerged(graph.output(at).name(), merged.terms[at], separate, actual[at], rules));
    }
  }
  return verification;
}

}  // namespace opgrid
