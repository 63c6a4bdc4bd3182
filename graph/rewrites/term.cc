#include "graph/rewrites/term.h"

#include <algorithm>
#include <ranges>

#include "graph/core/attributes.h"
#include "graph/core/operators.h"

namespace opgrid {

Term::Term(Replacement& with, std::string name)
    : with_(&with), name_(std::move(name)), type_(with.FactOf(name_).element_type()) {}

Term Term::Named(std::string name) const {
  Term named(*with_, std::move(name));
  if (named.type_ == 0) named.type_ = type_;
  return named;
}

Term Term::Table(const Sizes& shape, const std::function<Number(int64_t)>& element) const {
  return Named(with_->Constant(
      MakeTensor(type_, shape, [&](size_t at) { return element(static_cast<int64_t>(at)); })));
}

Term Term::Scalar(Number number) const {
  return Table({}, [&](int64_t) { return number; });
}

Term Term::Call(std::string_view op, const std::vector<Term>& others,
                const std::vector<onnx::AttributeProto>& attributes) const {
  std::vector<std::string> inputs = {name_};
  for (const Term& other : others) inputs.push_back(other.name_);
  return Named(with_->Add(op, inputs, attributes));
}

Term Term::Cast(int32_t type) const {
  if (type == type_) return *this;
  Term cast = Call("Cast", {}, {onnx::MakeAttribute("to", int64_t{type})});
  cast.type_ = type;
  return cast;
}

Term Term::Clip(double low, double high) const {
  if (with_->opset() >= 11) return Call("Clip", {Scalar(low), Scalar(high)});
  return Call("Clip", {},
              {onnx::MakeAttribute("min", static_cast<float>(low)),
               onnx::MakeAttribute("max", static_cast<float>(high))});
}

Term Term::SteepSign() const {
  // The largest power of two whose neighbours float16 also holds.
  constexpr double kSteepness = 1 << 14;
  with_->Restrict("a comparison or a Sign is not exact for differences between 0 and 4e-9");
  return ((*this * kSteepness).Clip(-1, 1) * kSteepness).Clip(-1, 1);
}

Term Term::Expand(const Sizes& to) const { return Call("Expand", {Named(with_->Integers(to))}); }

Term Term::Gather(int64_t axis, const Sizes& positions) const {
  return Call("Gather", {Named(with_->Integers(positions))}, {onnx::MakeAttribute("axis", axis)});
}

Term Term::Reduce(std::string_view op, const Sizes& axes) const {
  const std::optional<Sizes> known = fact().Shape();
  const auto is_single = [&](int64_t axis) { return known && known->at(axis) == 1; };
  if (std::ranges::all_of(axes, is_single)) return *this;
  NodeDraft reduce(*with_, op, name_);
  reduce.Set("axes", axes);
  reduce.Set("keepdims", {1});
  return Named(reduce.Add()[0]);
}

Term Term::Pad(const Sizes& pads, std::string_view mode) const {
  if (std::ranges::count(pads, 0) == std::ssize(pads)) return *this;
  NodeDraft pad(*with_, "Pad", name_);
  pad.Set("pads", pads);
  SetAttribute(pad.node(), "mode", std::string(mode));
  return Named(pad.Add()[0]);
}

Term Term::Reshape(const Sizes& to) const {
  if (fact().Shape() == to) return *this;
  // Neighbours that are lifted alike then need no Reshape between them.
  const onnx::NodeProto* writer = fact().writer;
  if (writer != nullptr && KeepsLayout(*writer) && writer->op_type() != "Cast") {
    return Named(writer->input(0)).Reshape(to);
  }
  return Named(with_->Reshape(name_, to));
}

Term Term::Transpose(const Sizes& order) const {
  Sizes moved;
  Sizes to;
  for (const int64_t axis : order) {
    to.push_back(size(axis));
    if (to.back() != 1) moved.push_back(axis);
  }
  return std::ranges::is_sorted(moved) ? Reshape(to) : Named(with_->Transpose(name_, order));
}

Term Term::MoveAxis(int64_t from, int64_t to) const {
  Sizes order = CountUp(std::ssize(shape()));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return Transpose(order);
}

Term Term::Slice(int64_t axis, int64_t start, int64_t end, int64_t step) const {
  if (start == 0 && end >= size(axis) && step == 1) return *this;
  if (step == 1) return Named(with_->Slice(name_, axis, start, end));
  if (with_->opset() < 10) {
    Sizes positions;
    for (int64_t at = start; at < end; at += step) positions.push_back(at);
    return Gather(axis, positions);
  }
  return Named(with_->Add("Slice", {name_, with_->Integers({start}), with_->Integers({end}),
                                    with_->Integers({axis}), with_->Integers({step})}));
}

Term Term::Pick(int64_t axis, const Sizes& positions) const {
  constexpr size_t kMostRuns = 4;
  std::vector<SlicedAxis> runs;
  for (const int64_t position : positions) {
    const int64_t step = runs.empty() ? 0 : position - (runs.back().end - 1);
    if (step > 0 && (step == runs.back().step || runs.back().end == runs.back().start + 1)) {
      runs.back() = {axis, runs.back().start, position + 1, step};
    } else {
      runs.push_back({axis, position, position + 1, 1});
    }
  }
  if (runs.size() > kMostRuns) return Gather(axis, positions);
  std::vector<Term> parts;
  parts.reserve(runs.size());
  for (const SlicedAxis& run : runs) parts.push_back(Slice(axis, run.start, run.end, run.step));
  return Concat(parts, axis);
}

Term Term::Around(int64_t first, int64_t end) const {
  const Sizes all = shape();
  const std::span<const int64_t> sizes = all;
  return Reshape({1, Product(sizes.first(first)), Product(sizes.subspan(first, end - first)),
                  Product(sizes.subspan(end))});
}

Term Term::Times(int64_t axis, const Term& matrix) const {
  Sizes to = shape();
  const int64_t last = std::ssize(to) - 1;
  if (last == 3) return MoveAxis(axis, last).Call("MatMul", {matrix}).MoveAxis(last, axis);
  to[axis] = matrix.size(1);
  return Around(axis, axis + 1).Times(2, matrix).Reshape(to);
}

Term Term::JoinHalves(int64_t axis,
                      const std::function<Term(const Term&, const Term&)>& join) const {
  Term x = *this;
  std::vector<Term> leftovers;
  for (int64_t length = size(axis); length > 1; length /= 2) {
    if (length % 2 == 1) leftovers.push_back(x.Slice(axis, length - 1, length));
    const Term first = x.Slice(axis, 0, length / 2);
    x = join(first, x.Slice(axis, length / 2, length / 2 * 2));
  }
  for (const Term& leftover : leftovers) x = join(x, leftover);
  return x;
}

Term Term::Concat(const std::vector<Term>& parts, int64_t axis) {
  const Term& first = parts.at(0);
  return first.Named(
      first.with_->Concat({std::from_range, parts | std::views::transform(&Term::name)}, axis));
}

Expected<> Term::Give(int slot) const {
  if (!with_->HasOutput(slot)) return {};
  const std::optional<Sizes> wanted = with_->Output(slot).Shape();
  const std::optional<Sizes> own = fact().Shape();
  const bool fits = wanted && own && Product(*wanted) == Product(*own);
  with_->Give(slot, fits ? Reshape(*wanted).name_ : name_);
  return {};
}

Term InputTerm(Replacement& with, int slot) { return {with, with.node().input(slot)}; }

Expected<Term> FloatInput(Replacement& with, int slot) {
  if (!with.Input(slot).IsFloat()) return Invalid("its input does not hold floats");
  return InputTerm(with, slot);
}

Expected<Term> FixedInput(Replacement& with, int slot) {
  TRY(with.ShapeOf(slot));
  return InputTerm(with, slot);
}

Expected<Term> FixedFloatInput(Replacement& with, int slot) {
  TRY(with.ShapeOf(slot));
  return FloatInput(with, slot);
}

std::optional<double> LoneNumber(const Fact& fact) {
  if (!fact.constant || !fact.constant->IsNumeric() || fact.constant->count() != 1) return {};
  return static_cast<double>(fact.constant->At(0));
}

}  // namespace opgrid
