// ScatterND(x, [[1], [1]], u, reduction="max")  =>  Max(Max(x, u[0] in its place), u[1] in its
// place)
//
// The indices must be constants. Each round takes at most one update for each place. A place that
// has none gets what leaves it as it is.

#include <absl/strings/ascii.h>

#include <vector>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

/// For each update, the row of the data that it goes to. All rows are as long as an update.
Expected<Sizes> FindTargets(Replacement& with, const Sizes& shape) {
  const Sizes indices = TRY(with.IntegersAt(1, "indices"));
  const Sizes arrangement = TRY(with.ShapeOf(1));
  const bool is_by_element = with.node().op_type() == "ScatterElements";
  const int64_t depth = is_by_element ? 1 : arrangement.back();
  Sizes targets(indices.size() / depth);
  for (auto&& [update, target] : std::views::enumerate(targets)) {
    Sizes index(indices.begin() + update * depth, indices.begin() + (update + 1) * depth);
    if (is_by_element) {
      index = IndexOfElement(update, arrangement);
      index.at(TRY(with.AxisOf(0, IntAttribute(with.node(), "axis")))) = indices[update];
    }
    for (const auto& [place, size] : std::views::zip(index, shape)) {
      target = target * size + TRY(PositionOf(place, size));
    }
  }
  return targets;
}

}  // namespace

Expected<> ScatterInRounds(Replacement& with) {
  constexpr size_t kMostRoundsOfUpdates = 16;
  const std::string_view reduction = StringAttribute(with.node(), "reduction", "none");
  if (reduction == "none") return Invalid("it has no reduction");
  const Term data = TRY(FixedFloatInput(with));
  const Term given = TRY(FixedFloatInput(with, 2));
  const Sizes targets = TRY(FindTargets(with, data.shape()));
  const int64_t updates = std::ssize(targets);
  const int64_t width = given.count() / updates;
  const int64_t rows = data.count() / width;

  // The updates are followed by the data itself for a Max or a Min, and else by one neutral row.
  const bool compares = reduction == "max" || reduction == "min";
  std::vector<Sizes> rounds;
  std::vector<size_t> taken(rows);
  for (const auto& [update, target] : std::views::enumerate(targets)) {
    if (taken[target] == kMostRoundsOfUpdates) {
      return Invalid("it writes one place over {} times", kMostRoundsOfUpdates);
    }
    if (taken[target] == rounds.size()) {
      rounds.push_back(compares ? CountUp(rows, updates) : Sizes(rows, updates));
    }
    rounds[taken[target]++][target] = update;
  }
  Term result = data.Reshape({1, 1, rows, width});
  const Term neutral =
      compares ? result : data.Table({1, 1, 1, width}, [&](int64_t) { return reduction == "mul"; });
  const Term sources = Term::Concat({given.Reshape({1, 1, updates, width}), neutral}, 2);
  std::string op(reduction);
  op[0] = absl::ascii_toupper(op[0]);
  for (const Sizes& round : rounds) result = result.Call(op, {sources.Pick(2, round)});
  return result.Give();
}

}  // namespace opgrid
