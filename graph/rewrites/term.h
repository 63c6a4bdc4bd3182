#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/rewrites/node_draft.h"
#include "graph/rewrites/replacement.h"

namespace opgrid {

/// A tensor in a replacement. Each operation adds the nodes that compute it, and none where the
/// result would be the same tensor, so a rule can be written as its formula.
class Term {
 public:
  Term(Replacement& with, std::string name);

  const std::string& name() const { return name_; }
  const Fact& fact() const { return with_->FactOf(name_); }
  /// These three are for a rule that has checked that its inputs' shapes are fixed.
  Sizes shape() const { return fact().Shape().value(); }
  int64_t size(int64_t axis) const { return shape().at(axis); }
  int64_t count() const { return Product(shape()); }

  /// A constant of the same type. `element` gets the row-major position.
  Term Table(const Sizes& shape, const std::function<Number(int64_t)>& element) const;
  Term Scalar(Number number) const;

  /// Any operator, with this as its first input.
  Term Call(std::string_view op, const std::vector<Term>& others = {},
            const std::vector<onnx::AttributeProto>& attributes = {}) const;
  Term Cast(int32_t type) const;
  Term Clip(double low, double high) const;
  Term Expand(const Sizes& to) const;
  /// 1 where it is above 0, and 0 elsewhere.
  Term Step() const { return Call("Relu").Call("Sign"); }
  /// A Sign that is made of Clips, with the limit that this has.
  Term SteepSign() const;
  /// Keeps the rank.
  Term Reduce(std::string_view op, const Sizes& axes) const;
  /// `pads` has the beginnings of all axes, then their ends.
  Term Pad(const Sizes& pads, std::string_view mode = "constant") const;

  // The rest need a fixed shape.
  Term Reshape(const Sizes& to) const;
  Term Transpose(const Sizes& order) const;
  Term MoveAxis(int64_t from, int64_t to) const;
  Term Slice(int64_t axis, int64_t start, int64_t end, int64_t step = 1) const;
  /// The elements at these positions: a few Slices if that is enough, and otherwise a Gather.
  Term Pick(int64_t axis, const Sizes& positions) const;
  /// As [1, outer, n, inner], where n covers the axes from `first` up to `end`.
  Term Around(int64_t first, int64_t end) const;
  /// Multiplies each vector along the axis by a matrix, which has a row for each of its elements.
  Term Times(int64_t axis, const Term& matrix) const;
  /// Joins the axis's two halves again and again, until it has one element.
  Term JoinHalves(int64_t axis, const std::function<Term(const Term&, const Term&)>& join) const;

  static Term Concat(const std::vector<Term>& parts, int64_t axis);
  /// Takes the place of the node's output, in its shape if that is fixed.
  Expected<> Give(int slot = 0) const;

 private:
  Term Named(std::string name) const;
  Term Gather(int64_t axis, const Sizes& positions) const;

  Replacement* with_;
  std::string name_;
  int32_t type_;
};

inline Term operator+(const Term& a, const Term& b) { return a.Call("Add", {b}); }
inline Term operator-(const Term& a, const Term& b) { return a.Call("Sub", {b}); }
inline Term operator*(const Term& a, const Term& b) { return a.Call("Mul", {b}); }
inline Term operator/(const Term& a, const Term& b) { return a.Call("Div", {b}); }
// Numbers are always the second input, and of Add or Mul only, which every toolchain takes.
inline Term operator+(const Term& a, double b) { return b == 0 ? a : a + a.Scalar(b); }
inline Term operator*(const Term& a, double b) { return b == 1 ? a : a * a.Scalar(b); }
inline Term operator-(const Term& a, double b) { return a + -b; }
inline Term operator/(const Term& a, double b) { return a * (1 / b); }
inline Term operator-(const Term& a) { return a * -1.0; }
inline Term operator-(double a, const Term& b) { return -b + a; }

Term InputTerm(Replacement& with, int slot);
/// Fails unless the input holds floats.
Expected<Term> FloatInput(Replacement& with, int slot = 0);
/// Fails unless its shape is fixed, and it is not empty.
Expected<Term> FixedInput(Replacement& with, int slot = 0);
Expected<Term> FixedFloatInput(Replacement& with, int slot = 0);

/// The number, if the value is a constant of one element.
std::optional<double> LoneNumber(const Fact& fact);

}  // namespace opgrid
