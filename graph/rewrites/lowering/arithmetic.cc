// Sum(a, b, c)  =>  Add(Add(a, b), c)
// Max(a, b)     =>  b + Relu(a - b)
//
// Arithmetic in terms of other arithmetic, and all that has a corner in terms of Relu. For floats.

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"

namespace opgrid {
namespace {

Term FoldInputs(Replacement& with, const std::function<Term(const Term&, const Term&)>& join) {
  Term all = InputTerm(with, 0);
  for (int slot = 1; slot < with.node().input_size(); ++slot) {
    const Term next = InputTerm(with, slot);
    // Toolchains want a constant second.
    all = all.fact().constant ? join(next, all) : join(all, next);
  }
  return all;
}

/// A Clip's bound. Nothing where it has none, or one that no float passes.
std::optional<Term> BoundOf(Replacement& with, std::string_view name) {
  const NodeDraft clip(with);
  if (!clip.Gives(name)) return std::nullopt;
  const Term bound = clip.SlotOf(name) ? InputTerm(with, *clip.SlotOf(name))
                                       : InputTerm(with, 0).Scalar(clip.Real(name));
  const double number = LoneNumber(bound.fact()).value_or(0) * (name == "min" ? -1 : 1);
  return number >= std::numeric_limits<float>::max() ? std::nullopt : std::optional(bound);
}

/// Against a constant, the result keeps no rounding error from a far larger x.
Term AtLeast(const Term& x, const Term& low) {
  return LoneNumber(low.fact()) == 0 && low.shape().empty() ? x.Call("Relu")
                                                            : (x + -low).Call("Relu") + low;
}
Term AtMost(const Term& x, const Term& high) { return -(-x + high).Call("Relu") + high; }

Term AnyPowerOf(Replacement& with, const Term& x, const Term& exponent) {
  with.Restrict("such a Pow gives a number, and no NaN, for a root of a negative base");
  with.RestrictToFiniteValues();
  // Any base above 0 will do for an exponent of 0, and the logarithm of 0 will not.
  const Term size = x.Call("Abs") + (1 - exponent.Call("Sign").Call("Abs"));
  const Term is_odd = exponent - (exponent * 0.5).Call("Floor") * 2;
  return (size.Call("Log") * exponent).Call("Exp") * ((-x).Step() * (is_odd * -2) + 1);
}

Expected<Term> PowerOf(Replacement& with, const Term& x, const Term& exponent) {
  const std::optional<double> number = LoneNumber(exponent.fact());
  if (const std::optional<Value>& base = x.fact().constant;
      base && std::ranges::all_of(Numbers(*base), [](double each) { return each > 0; })) {
    return (exponent.Cast(x.fact().element_type()) * x.Call("Log")).Call("Exp");
  }
  if (!number || std::ssize(exponent.shape()) > x.fact().type.tensor_type().shape().dim_size()) {
    return AnyPowerOf(with, x, exponent.Cast(x.fact().element_type()));
  }
  const double size = std::abs(*number);
  const bool is_whole = size == std::floor(size);
  if (size == 0 || size > 64) return Invalid("its exponent is 0, or over 64");
  if (!is_whole && size != 0.5) return (x.Call("Log") * *number).Call("Exp");
  std::optional<Term> power;
  Term square = is_whole ? x : x.Call("Sqrt");
  for (auto left = static_cast<int>(std::ceil(size)); left > 0; left /= 2) {
    if (left % 2 == 1) power = power ? *power * square : square;
    if (left > 1) square = square * square;
  }
  return *number < 0 ? power->Call("Reciprocal") : *power;
}

Expected<Term> BuildArithmetic(Replacement& with) {
  const std::string& op = with.node().op_type();
  Term x = TRY(FloatInput(with));
  const int inputs = with.node().input_size();
  if (op == "Neg") return -x;
  if (op == "Abs") return x.Call("Max", {-x});
  if (op == "Relu") return x.Call("Max", {x.Scalar(0)});
  if (op == "Reciprocal") {
    return x.Table(x.fact().Shape().value_or(Sizes()), [](int64_t) { return 1; }) / x;
  }
  if (op == "Sum" || op == "Mean")
    return FoldInputs(with, std::plus()) / (op == "Mean" ? inputs : 1);
  if (op == "Clip") {
    Term clipped = x;
    if (const auto low = BoundOf(with, "min")) clipped = clipped.Call("Max", {*low});
    if (const auto high = BoundOf(with, "max")) clipped = clipped.Call("Min", {*high});
    return clipped;
  }
  if (inputs > 2)
    return FoldInputs(with, [&](const Term& a, const Term& b) { return a.Call(op, {b}); });
  if (inputs == 1) return x;
  const Term y = InputTerm(with, 1);
  if (op == "Pow") return PowerOf(with, x, y);
  if (op == "Mod") {
    with.Restrict("such a Mod may be wrong by its divisor, at or just below a multiple of that");
    with.RestrictToFiniteValues();
    const Term size = y.Call("Abs");
    return x - (x.Call("Abs") / size).Call("Floor") * size * x.Call("Sign");
  }
  if (op == "Min" || op == "Max") return -(-x).Call(op == "Min" ? "Max" : "Min", {-y});
  if (op == "Sub") return x.fact().constant ? -y + x : x + -y;
  if (op == "Div") return x.fact().constant ? y.Call("Reciprocal") * x : x * y.Call("Reciprocal");
  if (x.fact().constant || x.fact().Shape() != with.Output(0).Shape()) return y.Call(op, {x});
  if (x.name() == y.name()) return op == "Add" ? x * 2 : x.Call("Pow", {x.Scalar(2)});
  return Invalid("its inputs are in the usual order");
}

Expected<Term> BuildByRelu(Replacement& with) {
  const std::string& op = with.node().op_type();
  const Term x = TRY(FloatInput(with));
  if (op == "Abs") return x.Call("Relu") + (-x).Call("Relu");
  if (op == "PRelu") return x.Call("Relu") + (-x).Call("Relu") * -InputTerm(with, 1);
  if (op == "Sign") return x.SteepSign();
  // An NPU may divide only what it has computed.
  if (op == "Reciprocal") return x.Clip(1, 1) / x;
  with.Restrict(
      std::format("such a {} loses the digits of a value that is far smaller than the other, "
                  "and an infinity spoils it",
                  op));
  if (op != "Clip") return FoldInputs(with, op == "Max" ? AtLeast : AtMost);
  Term clipped = x;
  if (const auto low = BoundOf(with, "min")) clipped = AtLeast(clipped, *low);
  if (const auto high = BoundOf(with, "max")) clipped = AtMost(clipped, *high);
  return clipped;
}

}  // namespace

Expected<> RewriteArithmetic(Replacement& with) { return TRY(BuildArithmetic(with)).Give(); }
Expected<> WriteByRelu(Replacement& with) { return TRY(BuildByRelu(with)).Give(); }

}  // namespace opgrid
