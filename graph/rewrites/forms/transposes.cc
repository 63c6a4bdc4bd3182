// Transpose(x: [a, b, c, d, e], [0, 3, 4, 1, 2])  =>  Transpose(x: [1, a, bc, de], [0, 1, 3, 2])
//
// Axes that stay adjacent are merged. An order that still has too many axes is reached in steps,
// each of which swaps two blocks of axes.

#include <algorithm>
#include <map>
#include <ranges>

#include "graph/rewrites/forms/ranks.h"
#include "graph/rewrites/registry.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

struct Permutation {
  Sizes shape;
  Sizes order;
};

Expected<Permutation> ReadFewestAxes(Replacement& with) {
  const Sizes shape = TRY(with.ShapeOf(0));
  TRY(with.OutputShape());
  Sizes order = OrderOfTranspose(with.node(), std::ssize(shape));
  std::erase_if(order, [&](int64_t axis) { return shape.at(axis) == 1; });
  Sizes sorted = order;
  std::ranges::sort(sorted);
  const auto follows = [&](int64_t before, int64_t axis) {
    return std::ranges::find(sorted, before) + 1 == std::ranges::find(sorted, axis);
  };
  // By the first axis of each block: its size.
  std::map<int64_t, int64_t> blocks;
  Sizes firsts;
  for (const auto block : order | std::views::chunk_by(follows)) {
    firsts.push_back(block.front());
    blocks[block.front()] = 1;
    for (const int64_t axis : block) blocks[block.front()] *= shape[axis];
  }
  Permutation fewest{.shape = {std::from_range, blocks | std::views::values}};
  for (const int64_t first : firsts) {
    fewest.order.push_back(std::distance(blocks.begin(), blocks.find(first)));
  }
  return fewest;
}

}  // namespace

Expected<> RearrangeTranspose(Replacement& with) {
  auto [shape, order] = TRY(ReadFewestAxes(with));
  if (shape.size() > 4) return Invalid("it needs more than four axes");
  while (shape.size() < 4) {
    shape.insert(shape.begin(), 1);
    for (int64_t& axis : order) ++axis;
    order.insert(order.begin(), 0);
  }
  if (shape == with.ShapeOf(0)) return Invalid("it has that form already");
  return InputTerm(with, 0).Reshape(shape).Transpose(order).Give();
}

Expected<> TransposeInSteps(Replacement& with) {
  auto [shape, order] = TRY(ReadFewestAxes(with));
  if (shape.size() <= 3 && (order.size() < 3 || order[0] == 0)) return Invalid("it is one step");
  Term moved = InputTerm(with, 0);
  Sizes axes = CountUp(std::ssize(shape));
  // The last place is filled first, so that each step is between the two last of three blocks.
  for (int64_t place = std::ssize(order) - 1; place > 0; --place) {
    const int64_t at = std::ranges::find(axes, order[place]) - axes.begin();
    if (at == place) continue;
    const std::span<const int64_t> sizes = shape;
    const int64_t before = Product(sizes.first(at));
    const int64_t between = Product(sizes.subspan(at + 1, place - at));
    const int64_t after = Product(sizes.subspan(place + 1));
    moved = after == 1 ? moved.Reshape({1, before, shape[at], between}).MoveAxis(2, 3)
                       : moved.Reshape({before, shape[at], between, after}).MoveAxis(1, 2);
    for (Sizes* list : {&shape, &axes}) {
      std::rotate(list->begin() + at, list->begin() + at + 1, list->begin() + place + 1);
    }
  }
  return moved.Give();
}

}  // namespace opgrid
