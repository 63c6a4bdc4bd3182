// Det([[a, b], [c, d]])  =>  a * d - b * c
//
// By cofactors, which need no division and no choice of a pivot. Their number doubles with each
// row.

#include <bit>
#include <optional>
#include <vector>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"

namespace opgrid {

Expected<> WriteAsCofactors(Replacement& with) {
  constexpr int64_t kMostOrder = 4;
  const Term x = TRY(FixedFloatInput(with));
  const int64_t order = x.shape().back();
  if (order > kMostOrder) return Invalid("its matrices have over {} rows", kMostOrder);
  const Term rows = x.Reshape({1, 1, x.count() / order / order, order * order});
  std::vector<Term> entries;
  for (const int64_t at : CountUp(order * order)) entries.push_back(rows.Slice(3, at, at + 1));

  // By a set of columns: the determinant of those, in as many of the first rows.
  std::vector<std::optional<Term>> minors(size_t{1} << order);
  for (size_t columns = 1; columns < minors.size(); ++columns) {
    const int64_t row = std::popcount(columns) - 1;
    std::optional<Term>& sum = minors[columns];
    bool adds = true;
    for (int64_t column = order - 1; column >= 0; --column) {
      const size_t others = columns & ~(size_t{1} << column);
      if (others == columns) continue;
      const Term& entry = entries[row * order + column];
      const Term product = others == 0 ? entry : entry * minors[others].value();
      sum = !sum ? product : adds ? *sum + product : *sum - product;
      adds = !adds;
    }
  }
  with.RestrictToFiniteValues();
  return minors.back().value().Give();
}

}  // namespace opgrid
