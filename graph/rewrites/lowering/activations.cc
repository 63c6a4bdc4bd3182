// HardSwish(x)  =>  Mul(x, Clip(x / 6 + 0.5, 0, 1))
//
// Functions of one input, in forms that neither overflow nor branch. Some have a second or third
// way, for a toolchain that lacks what the first needs.

#include <array>
#include <numbers>

#include "graph/rewrites/lowering/formulas.h"
#include "graph/rewrites/registry.h"

namespace opgrid {
namespace {

Term Positive(const Term& x) { return x.Call("Relu"); }

Term Softplus(const Term& x) {
  return Positive(x) + ((-x.Call("Abs")).Call("Exp") + 1).Call("Log");
}

Term Elu(const Term& x, double alpha, double sharpness = 1) {
  return Positive(x) + ((Positive(-x) * -sharpness).Call("Exp") - 1) * alpha;
}

Term Gelu(const Term& x, const NodeDraft& node) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  if (node.Text("approximate") != "tanh") return x * ((x / sqrt2).Call("Erf") + 1) * 0.5;
  // Beyond 8 the Tanh is 1, and the cube would overflow in float16.
  const Term near = x.Clip(-8, 8);
  return x * ((near * (near * near * 0.044715 + 1) * (sqrt2 * inv_sqrtpi)).Call("Tanh") + 1) * 0.5;
}

Term Asinh(const Term& x) {
  const Term size = x.Call("Abs");
  // The scale keeps the square in range.
  const Term scale = size + 1;
  const Term rise = size / scale;
  const Term run = scale.Call("Reciprocal");
  const Term rest = rise + (rise * rise + run * run).Call("Sqrt");
  return (scale.Call("Log") + rest.Call("Log")) * x.Call("Sign");
}

Term RoundToEven(const Term& x) {
  const Term down = x.Call("Floor");
  const Term is_odd = down - (down * 0.5).Call("Floor") * 2;
  const Term side = (x - down - 0.5).Call("Sign");
  return down + Positive(side) + is_odd * (1 - side * side);
}

Term ExpBySigmoids(const Term& x) {
  // A Sigmoid is coarse where it is near 0, so it gets a quarter of the input.
  const Term root = (x * 0.25).Call("Sigmoid") / (x * -0.25).Call("Sigmoid");
  const Term square = root * root;
  return square * square;
}

using Given = const NodeDraft&;
using In = const Term&;

// clang-format off
constexpr auto kActivations = std::to_array<Formula>({
    {"Acos", [](In x, Given) { return std::numbers::pi / 2 - x.Call("Asin"); }},
    {"Acosh", [](In x, Given) { return (x + (x - 1).Call("Sqrt") * (x + 1).Call("Sqrt")).Call("Log"); }},
    {"Asin", [](In x, Given) { return (x / (((1 - x) * (x + 1)).Call("Sqrt") + 1)).Call("Atan") * 2; }},
    {"Asinh", [](In x, Given) { return Asinh(x); }, true},
    {"Atanh", [](In x, Given) { return ((x + 1) / (1 - x)).Call("Log") * 0.5; }},
    {"Ceil", [](In x, Given) { return -(-x).Call("Floor"); }},
    {"Celu", [](In x, Given node) { return Elu(x, node.Real("alpha"), 1 / node.Real("alpha")); }},
    {"Cos", [](In x, Given) { return (x + std::numbers::pi / 2).Call("Sin"); }, false, kLimitOfAngles},
    {"Cosh", [](In x, Given) { return (x.Call("Exp") + (-x).Call("Exp")) * 0.5; }},
    {"Elu", [](In x, Given node) { return Elu(x, node.Real("alpha")); }},
    {"Floor", [](In x, Given) { return -(-x).Call("Ceil"); }},
    {"Gelu", Gelu},
    {"HardSigmoid", [](In x, Given node) { return (x * node.Real("alpha") + node.Real("beta")).Clip(0, 1); }},
    {"HardSwish", [](In x, Given) { return x * (x / 6 + 0.5).Clip(0, 1); }},
    {"LeakyRelu", [](In x, Given node) { return Positive(x) + Positive(-x) * -node.Real("alpha"); }},
    {"Mish", [](In x, Given) { return x * x.Call("Softplus").Call("Tanh"); }},
    {"Round", [](In x, Given) { return RoundToEven(x); }, true},
    {"Selu", [](In x, Given node) { return Elu(x, node.Real("alpha")) * node.Real("gamma"); }},
    {"Shrink", [](In x, Given node) {
       const double bias = node.Real("bias");
       const double limit = node.Real("lambd");
       return (x - limit).Step() * (x - bias) + (-limit - x).Step() * (x + bias);
     }, true},
    {"Sigmoid", [](In x, Given) { return (x * 0.5).Call("Tanh") * 0.5 + 0.5; }},
    {"Sin", [](In x, Given) { return (x - std::numbers::pi / 2).Call("Cos"); }, false, kLimitOfAngles},
    {"Sinh", [](In x, Given) { return (x.Call("Exp") - (-x).Call("Exp")) * 0.5; }},
    {"Softplus", [](In x, Given) { return Softplus(x); }},
    {"Softsign", [](In x, Given) { return x / (x.Call("Abs") + 1); }},
    {"Swish", [](In x, Given node) { return x * (x * node.Real("alpha")).Call("Sigmoid"); }},
    {"Tan", [](In x, Given) { return x.Call("Sin") / x.Call("Cos"); }},
    {"Tanh", [](In x, Given) { return (x * 2).Call("Sigmoid") * 2 - 1; }},
    {"ThresholdedRelu", [](In x, Given node) { return x * (x - node.Real("alpha")).Step(); }, true},
});

constexpr auto kByExp = std::to_array<Formula>({
    {"Exp", [](In x, Given) { return ExpBySigmoids(x); }, false, "such an Exp loses digits for inputs beyond 20 or -20"},
    {"Sigmoid", [](In x, Given) { return ((-x).Call("Exp") + 1).Call("Reciprocal"); }},
    {"Tanh", [](In x, Given) { return ((x * -2).Call("Exp") + 1).Call("Reciprocal") * 2 - 1; }},
    {"Softplus", [](In x, Given) { return Positive(x) - x.Call("Abs").Call("Sigmoid").Call("Log"); }},
    {"Mish", [](In x, Given) {
       const Term rest = (-x).Call("Sigmoid");
       const Term square = rest * rest;
       return x * ((1 - square) / (square + 1));
     }},
    {"Sqrt", [](In x, Given) { return (x.Call("Log") * 0.5).Call("Exp"); }},
});

constexpr auto kByPow = std::to_array<Formula>({
    {"Reciprocal", [](In x, Given) { return x.Call("Pow", {x.Scalar(-1)}); }},
    {"Sqrt", [](In x, Given) { return x.Call("Pow", {x.Scalar(0.5)}); }, true},
});
// clang-format on

}  // namespace

Expected<> WriteAsFormula(Replacement& with) { return ApplyFormula(kActivations, with); }
Expected<> WriteByExp(Replacement& with) { return ApplyFormula(kByExp, with); }

Expected<> WriteByRoots(Replacement& with) {
  const bool is_div = with.node().op_type() == "Div";
  const Term divisor = TRY(FloatInput(with, is_div ? 1 : 0));
  with.Restrict("such a division by 0 or by an infinity gives NaN");
  const Term root = divisor.Call("Abs").Call("Pow", {divisor.Scalar(-0.5)});
  // The first two factors leave the sign, so nothing overflows on the way.
  const Term inverse = divisor * root * root * root * root;
  return (is_div ? inverse * InputTerm(with, 0) : inverse).Give();
}

Expected<> WriteByPow(Replacement& with) {
  if (with.node().op_type() != "Div") return ApplyFormula(kByPow, with);
  const Term divisor = TRY(FloatInput(with, 1));
  return (divisor.Call("Pow", {divisor.Scalar(-1)}) * InputTerm(with, 0)).Give();
}

}  // namespace opgrid
