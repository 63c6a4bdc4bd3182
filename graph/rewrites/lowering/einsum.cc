// Einsum("bhqd,bhkd->bhqk", a, b)  =>  MatMul(a, Transpose(b))
//
// Any equation, with any number of inputs, which are taken two at a time. For floats of fixed
// shapes.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// A tensor with a label for each axis. It has no axis of size 1, which takes care of broadcasts.
struct Labelled {
  Term term;
  std::string labels;
  std::map<char, int64_t> sizes;

  int64_t SizeOf(std::string_view some) const {
    int64_t size = 1;
    for (const char label : some) size *= sizes.at(label);
    return size;
  }

  /// With its axes in that order, in any shape.
  Term Arranged(std::string_view order) const {
    Sizes shape;
    Sizes axes;
    for (const char label : labels) shape.push_back(sizes.at(label));
    for (const char label : order) axes.push_back(static_cast<int64_t>(labels.find(label)));
    return std::ranges::is_sorted(axes) ? term : term.Reshape(shape).Transpose(axes);
  }
};

std::string KeepLabels(std::string labels, std::string_view among, bool inside = true) {
  std::erase_if(labels, [&](char label) { return among.contains(label) != inside; });
  return labels;
}

/// Digits stand for the axes of an ellipsis, counted from its end.
std::string ExpandEllipsis(std::string_view labels, int64_t axes) {
  const std::string digits =
      std::string("9876543210").substr(10 - std::clamp<int64_t>(axes, 0, 10));
  return absl::StrReplaceAll(labels, {{"...", digits}});
}

/// Takes the diagonal where a label comes twice.
Labelled Label(const Term& input, std::string_view written) {
  Labelled result{input};
  Sizes shape;
  for (const auto& [label, size] : std::views::zip(written, input.shape())) {
    if (size == 1) continue;
    result.labels += label;
    result.sizes[label] = size;
    shape.push_back(size);
  }
  for (int64_t last = std::ssize(shape) - 1; last > 0; --last) {
    const auto first = static_cast<int64_t>(result.labels.find(result.labels[last]));
    if (first == last) continue;
    const int64_t size = shape[last];
    const Term pairs = result.term.Reshape(shape).MoveAxis(last, first).Around(first, first + 2);
    result.term = pairs.Slice(2, 0, size * size, size + 1);
    result.labels.erase(last, 1);
    shape.erase(shape.begin() + last);
  }
  return result;
}

Labelled SumOthers(Labelled tensor, std::string_view needed) {
  const std::string kept = KeepLabels(tensor.labels, needed);
  const std::string summed = KeepLabels(tensor.labels, needed, false);
  if (summed.empty()) return tensor;
  const Term rows =
      tensor.Arranged(kept + summed).Reshape({1, 1, tensor.SizeOf(kept), tensor.SizeOf(summed)});
  return {rows.Reduce("ReduceSum", {3}), kept, tensor.sizes};
}

Labelled Contract(Labelled a, Labelled b, const std::string& needed) {
  a = SumOthers(a, needed + b.labels);
  b = SumOthers(b, needed + a.labels);
  const std::string shared = KeepLabels(a.labels, b.labels);
  const std::string batch = KeepLabels(shared, needed);
  const std::string summed = KeepLabels(shared, needed, false);
  const std::string left = KeepLabels(a.labels, shared, false);
  const std::string right = KeepLabels(b.labels, shared, false);
  const auto matrices = [&](const Labelled& tensor, const std::string& rows,
                            const std::string& columns) {
    Sizes shape = {tensor.SizeOf(rows), tensor.SizeOf(columns)};
    if (!batch.empty()) shape.insert(shape.begin(), {1, tensor.SizeOf(batch)});
    return tensor.Arranged(batch + rows + columns).Reshape(shape);
  };
  const Term product = matrices(a, left, summed)
                           .Call(summed.empty() ? "Mul" : "MatMul", {matrices(b, summed, right)});
  a.sizes.merge(b.sizes);
  return {product, batch + left + right, a.sizes};
}

}  // namespace

Expected<> EinsumToMatMul(Replacement& with) {
  TRY(with.OutputShape());
  const std::string equation =
      absl::StrReplaceAll(StringAttribute(with.node(), "equation"), {{" ", ""}});
  const std::pair<std::string, std::string> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string> written = absl::StrSplit(sides.first, ',');
  if (std::ssize(written) != with.node().input_size())
    return Invalid("its equation does not fit its inputs");
  std::vector<Labelled> inputs;
  std::string all;
  for (const auto& [slot, labels] : std::views::enumerate(written)) {
    const Term input = TRY(FixedFloatInput(with, static_cast<int>(slot)));
    const std::string expanded =
        ExpandEllipsis(labels, std::ssize(input.shape()) + 3 - std::ssize(labels));
    if (expanded.size() != input.shape().size())
      return Invalid("its equation does not fit its inputs");
    inputs.push_back(Label(input, expanded));
    all += expanded;
  }
  std::string output = ExpandEllipsis(equation.contains("->") ? sides.second : "...", 10);
  if (!equation.contains("->")) {
    for (const char label : std::set(std::from_range, all)) {
      if (absl::ascii_isalpha(label) && std::ranges::count(all, label) == 1) output += label;
    }
  }
  Labelled result = inputs[0];
  for (size_t next = 1; next < inputs.size(); ++next) {
    std::string needed = output;
    for (const Labelled& later : inputs | std::views::drop(next + 1)) needed += later.labels;
    result = Contract(result, inputs[next], needed);
  }
  result = SumOthers(result, output);
  return result.Arranged(KeepLabels(output, result.labels)).Give();
}

}  // namespace opgrid
