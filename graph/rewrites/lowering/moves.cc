// ScatterND(x: [1, 8, 8, 6], indices, u: [1, 8, 8, 2])  =>  Concat(u, Slice(x, 2:6)), along the
// last axis
//
// For operators that only move elements, by constant settings. The reference is given numbered
// elements, which shows where each one goes. The pattern is then reduced to a single axis.

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// Up to here, float32 holds every whole number.
constexpr int64_t kMostNumbered = int64_t{1} << 24;

/// An element of the output: which input it is from, and from where in that.
struct Origin {
  /// kZero for an element that the operator sets to 0.
  int64_t input;
  int64_t position;

  bool operator==(const Origin&) const = default;
};
constexpr int64_t kZero = -1;

struct Moves {
  /// As [1, outer, n, inner].
  std::vector<Term> inputs;
  /// Along n.
  std::vector<Origin> origins;
  Sizes output;
};

std::vector<int> DataSlotsOf(const Replacement& with) {
  const std::string& op = with.node().op_type();
  if (op == "TensorScatter") return {0, 1};
  if (op.starts_with("Scatter") || (op == "Pad" && with.HasInput(2))) return {0, 2};
  return {0};
}

/// Whether each `inner` elements in a row stay together, and the pattern comes `outer` times.
bool RepeatsAlike(const std::vector<Origin>& origins, const Sizes& counts, int64_t outer,
                  int64_t inner) {
  if (std::ranges::any_of(counts, [&](int64_t count) { return count % (outer * inner) != 0; }))
    return false;
  const int64_t period = std::ssize(origins) / outer;
  for (const auto& [at, origin] : std::views::enumerate(origins)) {
    Origin expected = origins[at % period / inner * inner];
    if (expected.input != kZero) {
      const int64_t step = counts[expected.input] / outer;
      if (expected.position % inner != 0 || expected.position >= step) return false;
      expected.position += at / period * step + at % inner;
    }
    if (origin != expected) return false;
  }
  return true;
}

Expected<Moves> FindMoves(Replacement& with) {
  if (StringAttribute(with.node(), "reduction", "none") != "none")
    return Invalid("it has a reduction");
  if (NodeDraft(with).Real("value") != 0) {
    return Invalid("it fills with an attribute");
  }
  Moves moves;
  std::map<int, Value> numbered;
  Sizes counts;
  std::vector<Origin> by_number = {{kZero, 0}};
  for (const int slot : DataSlotsOf(with)) {
    const Term& input = moves.inputs.emplace_back(TRY(FixedInput(with, slot)));
    if (std::ssize(by_number) + input.count() > kMostNumbered)
      return Invalid("its input is too large");
    numbered[slot] =
        MakeTensor(kFloat32, input.shape(), [&](size_t at) { return by_number.size() + at; });
    for (const int64_t position : CountUp(input.count()))
      by_number.push_back({std::ssize(counts), position});
    counts.push_back(input.count());
  }
  const Value output = TRY(with.Probe(numbered));
  std::vector<Origin> origins;
  for (const float number : output.floats())
    origins.push_back(by_number.at(static_cast<size_t>(number)));

  int64_t inner = 1;
  int64_t outer = 1;
  std::span<const int64_t> rest = moves.output = output.shape;
  for (; !rest.empty() && RepeatsAlike(origins, counts, 1, inner * rest.back());
       rest = rest.first(rest.size() - 1)) {
    inner *= rest.back();
  }
  for (; !rest.empty() && RepeatsAlike(origins, counts, outer * rest.front(), inner);
       rest = rest.subspan(1)) {
    outer *= rest.front();
  }
  for (Term& input : moves.inputs)
    input = input.Reshape({1, outer, input.count() / outer / inner, inner});
  for (int64_t at = 0; at < std::ssize(origins) / outer; at += inner) {
    moves.origins.push_back({origins[at].input, origins[at].position / inner});
  }
  return moves;
}

Term ZerosBeside(const Term& input, int64_t length) {
  return input.Table({1, input.size(1), length, input.size(3)}, [](int64_t) { return 0; });
}

}  // namespace

Expected<> MovesToSlices(Replacement& with) {
  const Moves moves = TRY(FindMoves(with));
  std::vector<Term> parts;
  const auto follows = [](const Origin& a, const Origin& b) {
    return a.input == b.input && (a.input == kZero || a.position + 1 == b.position);
  };
  auto runs = moves.origins | std::views::chunk_by(follows);
  if (const int64_t pieces = std::ranges::distance(runs); pieces > kMostPieces) {
    return Invalid("it would take {} pieces, and the limit is {}", pieces, kMostPieces);
  }
  for (const auto run : runs) {
    const auto [input, start] = run.front();
    parts.push_back(input == kZero ? ZerosBeside(moves.inputs[0], std::ssize(run))
                                   : moves.inputs[input].Slice(2, start, start + std::ssize(run)));
  }
  return Term::Concat(parts, 2).Reshape(moves.output).Give();
}

Expected<> MovesToGather(Replacement& with) {
  Moves moves = TRY(FindMoves(with));
  std::map<int64_t, int64_t> starts;
  int64_t length = 0;
  for (const auto& [index, input] : std::views::enumerate(moves.inputs)) {
    starts[index] = std::exchange(length, length + input.size(2));
  }
  starts[kZero] = length;
  if (std::ranges::contains(moves.origins, kZero, &Origin::input)) {
    moves.inputs.push_back(ZerosBeside(moves.inputs[0], 1));
  }
  Sizes positions;
  positions.reserve(moves.origins.size());
  for (const Origin& origin : moves.origins)
    positions.push_back(starts[origin.input] + origin.position);
  return Term::Concat(moves.inputs, 2).Pick(2, positions).Reshape(moves.output).Give();
}

Expected<> TriluToMul(Replacement& with) {
  const Term x = TRY(FixedFloatInput(with));
  const Sizes shape = x.shape();
  const Value ones = MakeTensor(with.Input(0).element_type(), {shape.end() - 2, shape.end()},
                                [](size_t) { return 1; });
  with.RestrictToFiniteValues();
  return (x * Term(with, with.Constant(TRY(with.Probe({{0, ones}}))))).Give();
}

}  // namespace opgrid
