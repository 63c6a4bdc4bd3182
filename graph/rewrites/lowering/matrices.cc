// MatMul(x, w)  =>  a Conv of 1 by 1, one MatMul for each batch, or ReduceSum(x * w)
//
// For floats of fixed shapes.

#include <utility>
#include <vector>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "graph/rewrites/term.h"

namespace opgrid {
namespace {

/// The inputs as [1, batches, rows, depth] and [1, batches, depth, columns]. An input that all
/// batches share has one.
Expected<std::pair<Term, Term>> ReadMatrices(Replacement& with) {
  Term a = TRY(FixedFloatInput(with, 0));
  Term b = TRY(FixedFloatInput(with, 1));
  const int64_t depth = a.shape().back();
  const int64_t rows = a.shape().size() == 1 ? 1 : a.shape().rbegin()[1];
  const int64_t columns = b.shape().size() == 1 ? 1 : b.shape().back();
  const int64_t batches = Product(TRY(with.OutputShape())) / rows / columns;
  if (b.count() == depth * columns) {
    return std::pair(a.Reshape({1, 1, batches * rows, depth}), b.Reshape({1, 1, depth, columns}));
  }
  const int64_t own = a.count() / rows / depth;
  if ((own != 1 && own != batches) || b.count() != batches * depth * columns) {
    return Invalid("its batches are broadcast");
  }
  return std::pair(a.Reshape({1, own, rows, depth}), b.Reshape({1, batches, depth, columns}));
}

Term ConvOfOneByOne(Replacement& with, const Term& x, const Term& weights) {
  NodeDraft conv(with, "Conv", x.name());
  conv.SetInput(1, weights.Reshape({weights.size(2), weights.size(3), 1, 1}).name());
  WriteWindows(conv, {{}, {}});
  return {with, conv.Add()[0]};
}

}  // namespace

Expected<> MatMulToConv(Replacement& with) {
  const auto [a, b] = TRY(ReadMatrices(with));
  if (b.fact().constant && b.size(1) == 1) {
    return ConvOfOneByOne(with, a.Transpose({0, 3, 1, 2}), b.MoveAxis(2, 3))
        .Transpose({0, 2, 3, 1})
        .Give();
  }
  if (!a.fact().constant || a.size(1) != 1) return Invalid("neither input is one constant matrix");
  return ConvOfOneByOne(with, b.MoveAxis(2, 1), a).MoveAxis(1, 2).Give();
}

Expected<> MatMulByBatch(Replacement& with) {
  constexpr int64_t kMostBatches = 64;
  const auto [a, b] = TRY(ReadMatrices(with));
  if (b.size(1) == 1 || b.size(1) > kMostBatches)
    return Invalid("it has one batch, or over {}", kMostBatches);
  std::vector<Term> products;
  for (const int64_t batch : CountUp(b.size(1))) {
    const auto matrix = [&](const Term& all) {
      return (all.size(1) == 1 ? all : all.Slice(1, batch, batch + 1))
          .Reshape({all.size(2), all.size(3)});
    };
    products.push_back(matrix(a).Call("MatMul", {matrix(b)}).Reshape({1, 1, a.size(2), b.size(3)}));
  }
  return Term::Concat(products, 1).Give();
}

Expected<> MatMulToSum(Replacement& with) {
  constexpr int64_t kMostProducts = int64_t{1} << 24;
  const auto [a, b] = TRY(ReadMatrices(with));
  if (b.count() * a.size(2) > kMostProducts)
    return Invalid("it has over {} products", kMostProducts);
  const Sizes left = {a.size(1), a.size(2), 1, a.size(3)};
  const Sizes right = {b.size(1), 1, b.size(3), b.size(2)};
  const Term rows = a.Reshape(left);
  const Term columns = b.MoveAxis(2, 3).Reshape(right);
  return (rows.fact().constant ? columns * rows : rows * columns).Reduce("ReduceSum", {3}).Give();
}

}  // namespace opgrid
