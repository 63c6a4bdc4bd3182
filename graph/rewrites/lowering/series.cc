// Erf(x)  =>  Tanh(an odd polynomial of Clip(x / 4, -1, 1))
//
// Each polynomial is a minimax fit on [-1, 1] with an error under 1e-7, which is float32's own
// rounding. The exception is the short one for Erf, whose error is 3e-4.

#include <array>
#include <initializer_list>
#include <numbers>

#include "graph/rewrites/lowering/formulas.h"
#include "graph/rewrites/registry.h"

namespace opgrid {
namespace {

/// x times a polynomial of x squared, whose coefficients begin with the lowest.
Term OddPolynomial(const Term& x, std::initializer_list<double> coefficients) {
  const Term square = x * x;
  auto next = std::rbegin(coefficients);
  Term sum = square * *next++;
  for (sum = sum + *next++; next != std::rend(coefficients); ++next) sum = sum * square + *next;
  return sum * x;
}

Term ErfSeries(const Term& x, const NodeDraft& /*node*/) {
  const Term sum = OddPolynomial(
      (x / 4).Clip(-1, 1),
      {1.12837971, 1.64424771, -0.0472025572, -2.56294171, 5.87936182, -6.27631321, 2.66674944});
  return (sum * 4).Call("Tanh");
}

Term AtanSeries(const Term& x, const NodeDraft& /*node*/) {
  // Halving the angle brings its tangent into [-1, 1]. The scale keeps the square in range.
  constexpr double kFlatFrom = 1e8;
  const Term near = x.Clip(-kFlatFrom, kFlatFrom);
  const Term scale = near.Call("Abs") + 1;
  const Term rise = near / scale;
  const Term run = scale.Call("Reciprocal");
  const Term half = rise / (run + (run * run + rise * rise).Call("Sqrt"));
  return OddPolynomial(half, {0.999999336, -0.333298606, 0.199465634, -0.139086173, 0.0964216411,
                              -0.0559118473, 0.0218626085, -0.00405446605}) *
         2;
}

Term SineOfTurns(const Term& turns) {
  return OddPolynomial(
      (turns - (turns + 0.5).Call("Floor")) * 2,
      // NOLINTNEXTLINE(modernize-use-std-numbers): a fitted number, which is only near pi.
      {3.14159141, -5.16767767, 2.54988073, -0.598281984, 0.0804792296, -0.00599180425});
}

Term LogSeries(const Term& x, const NodeDraft& /*node*/) {
  // Log(x) = 32 Atanh((r - 1) / (r + 1)) for the 16th root r. Dividing x - 1 down loses no digits.
  constexpr double kWidest = 0.52;
  Term root = x;
  Term excess = x - 1;
  for (int step = 0; step < 4; ++step) {
    root = root.Call("Sqrt");
    excess = excess / (root + 1);
  }
  return OddPolynomial(excess / (root + 1) / kWidest,
                       {0.519999981, 0.0468706588, 0.00758931578, 0.00152812822, 0.000203616209,
                        0.000148035986}) *
         32;
}

constexpr double kTurn = 2 * std::numbers::pi;

constexpr auto kSeries = std::to_array<Formula>({
    {"Atan", AtanSeries},
    {"Cos", [](const Term& x, const NodeDraft&) { return SineOfTurns(x / kTurn + 0.25); }, false,
     kLimitOfAngles},
    {"Erf", ErfSeries},
    {"Log", LogSeries, false, "such a Log is right only for inputs from 1e-8 to 1e8"},
    {"Sin", [](const Term& x, const NodeDraft&) { return SineOfTurns(x / kTurn); }, false,
     kLimitOfAngles},
});

}  // namespace

Expected<> WriteAsSeries(Replacement& with) { return ApplyFormula(kSeries, with); }

Expected<> ApproximateErf(Replacement& with) {
  const Term x = TRY(FloatInput(with));
  const bool is_gelu = with.node().op_type() == "Gelu";
  if (NodeDraft(with).Text("approximate") == "tanh")
    return Invalid("it is an approximation already");
  const Term quarter = (x / (is_gelu ? 4 * std::numbers::sqrt2 : 4)).Clip(-1, 1);
  const Term erf = (OddPolynomial(quarter, {1.12969095, 1.59625456}) * 4).Call("Tanh");
  with.Restrict("its Erf is approximated, with an error of at most 0.0003");
  return (is_gelu ? x * (erf + 1) * 0.5 : erf).Give();
}

}  // namespace opgrid
