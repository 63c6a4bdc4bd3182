#include "graph/reference/equivalents.h"

#include <algorithm>
#include <array>
#include <set>

#include "graph/core/attributes.h"
#include "graph/core/operators.h"
#include "graph/core/validity.h"
#include "graph/reference/known_faults.h"
#include "graph/reference/runtime.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// ONNX Runtime has few kernels from before it.
constexpr int64_t kOldestOpset = 7;

bool NeedsSeed(const Fragment& fragment) {
  return IsRandom(fragment) && FindAttribute(fragment.nodes[0], "seed") == nullptr &&
         fragment.Opset() >= kOldestOpset;
}

void Seed(Fragment& fragment) { SetSeed(fragment, 1); }

bool IsTooOld(const Fragment& fragment) {
  const onnx::NodeProto& node = fragment.nodes[0];
  const std::string_view op = StandardOp(node);
  if (op.empty() || fragment.Opset() >= kOldestOpset) return false;
  if (op == "BatchNormalization" || op == "Dropout") return IntAttribute(node, "is_test") != 0;
  // These changed only in what Modernise() rewrites. Any other must be unchanged in opset 7.
  static const std::set<std::string_view> rewritten = {
      "Abs",       "Add",        "And",     "AveragePool", "Ceil",
      "Clip",      "Div",        "Elu",     "Equal",       "Exp",
      "Floor",     "Gemm",       "Greater", "HardSigmoid", "InstanceNormalization",
      "LeakyRelu", "Less",       "Log",     "Max",         "Mean",
      "Min",       "Mul",        "Neg",     "Or",          "PRelu",
      "Pow",       "Reciprocal", "Relu",    "Selu",        "Sigmoid",
      "Sqrt",      "Sub",        "Sum",     "Tanh",        "Xor"};
  return rewritten.contains(op) || LastChanged(node, kOldestOpset) <= fragment.Opset();
}

/// Before opset 7, the second input lined up with the first from `axis` on, not from the end.
void Modernise(Fragment& fragment) {
  onnx::NodeProto& node = fragment.nodes[0];
  const Operand* first = fragment.Input(node, 0);
  const Operand* second = fragment.Input(node, 1);
  const bool by_channel = node.op_type() == "PRelu" && second->value.shape.size() == 1;
  const bool by_axis =
      IntAttribute(node, "broadcast") != 0 && FindAttribute(node, "axis") != nullptr;
  if (by_channel || by_axis) {
    const int64_t rank = std::ssize(first->value.shape);
    const int64_t axis = IntAttribute(node, "axis", 1);
    Value aligned = second->value;
    while (axis + (axis < 0 ? rank : 0) + std::ssize(aligned.shape) < rank) {
      aligned.shape.push_back(1);
    }
    ReplaceInput(fragment, 1, std::move(aligned));
  }
  if (FindAttribute(node, "broadcast") != nullptr) RemoveAttribute(node, "axis");
  for (const char* name : {"broadcast", "consumed_inputs", "is_test"}) RemoveAttribute(node, name);
  fragment.dialect.opsets[""] = kOldestOpset;
}

bool IsUnchangedButTooNew(const Fragment& fragment) {
  if (fragment.Opset() <= Runtime::kNewestOpset) return false;
  const onnx::NodeProto& node = fragment.nodes[0];
  if (!node.domain().empty()) return true;
  const int64_t changed = LastChanged(node, fragment.Opset());
  // Opset 27 only gave Range half-precision types, which ONNX Runtime then refuses.
  return changed > 0 && (changed <= Runtime::kNewestOpset ||
                         (node.op_type() == "Range" && node.attribute().empty() &&
                          fragment.operands[0].value.element().bits > 16));
}

void Backdate(Fragment& fragment) { fragment.dialect.opsets[""] = Runtime::kNewestOpset; }

/// Opset 22 only gave these bfloat16, and ONNX Runtime has no kernels for their new versions.
bool LacksKernelSince22(const Fragment& fragment) {
  const std::string_view op = StandardOp(fragment.nodes[0]);
  const bool listed = op == "Bernoulli" || op == "GlobalLpPool" || op == "LpNormalization" ||
                      op == "MaxRoiPool" || op == "Multinomial" || op == "RoiAlign" ||
                      op.starts_with("Random");
  return listed && LastChanged(fragment.nodes[0], fragment.Opset()) == 22;
}

void BackdateTo21(Fragment& fragment) { fragment.dialect.opsets[""] = 21; }

bool NeedsLocale(const Fragment& fragment) {
  return StandardOp(fragment.nodes[0]) == "StringNormalizer" &&
         FindAttribute(fragment.nodes[0], "locale") == nullptr;
}

/// ONNX Runtime's default is en_US, which many machines lack.
void UsePlainLocale(Fragment& fragment) {
  SetAttribute(fragment.nodes[0], "locale", std::string("C.UTF-8"));
}

bool IsBfloat16(const Operand& operand) {
  return operand.value.IsTensor() && operand.value.type == kBfloat16;
}

bool ComputesInBfloat16(const Fragment& fragment) {
  const std::string_view op = StandardOp(fragment.nodes[0]);
  return !op.empty() && op != "BitCast" && op != "Optional" && !op.contains("Sequence") &&
         std::ranges::any_of(fragment.operands, IsBfloat16) && Subgraphs(fragment.nodes[0]).empty();
}

void Widen(Fragment& fragment) {
  for (Operand& operand : fragment.operands) {
    if (IsBfloat16(operand)) operand.value = ConvertTensor(operand.value, kFloat32);
  }
}

struct Rewrite {
  bool (*applies)(const Fragment&);
  void (*apply)(Fragment&);
};

constexpr auto kRewrites = std::to_array<Rewrite>({{IsTooOld, Modernise},
                                                   {IsUnchangedButTooNew, Backdate},
                                                   {LacksKernelSince22, BackdateTo21},
                                                   {NeedsLocale, UsePlainLocale},
                                                   {NeedsSeed, Seed},
                                                   {ComputesInBfloat16, Widen}});

}  // namespace

bool IsRandom(const Fragment& fragment) {
  const onnx::NodeProto& node = fragment.nodes[0];
  if (StandardOp(node) != "Dropout") return AlwaysDraws(node);
  const auto is_set = [&](int slot, bool otherwise) {
    const Operand* input = fragment.Input(node, slot);
    if (input == nullptr || !input->value.IsNumeric() || input->value.count() == 0)
      return otherwise;
    return input->value.At(0) != 0;
  };
  return is_set(1, true) && is_set(2, false);
}

void SetSeed(Fragment& fragment, int seed) {
  onnx::NodeProto& node = fragment.nodes[0];
  if (node.op_type() == "Dropout") return SetInt(node, "seed", seed);
  SetAttribute(node, "seed", static_cast<float>(seed));
}

std::optional<Fragment> FindEquivalent(const Fragment& fragment) {
  std::optional<Fragment> equivalent;
  const auto attempt = [&](const Rewrite& rewrite) {
    if (!rewrite.applies(equivalent ? *equivalent : fragment)) return;
    if (!equivalent) equivalent = fragment;
    rewrite.apply(*equivalent);
  };
  std::ranges::for_each(kRewrites, attempt);
  for (const RuntimeFault& fault : RuntimeFaults()) attempt({fault.affects, fault.avoid});
  return equivalent;
}

Value InputOf(const Fragment& fragment, int slot) {
  const Operand* input = fragment.Input(fragment.nodes[0], slot);
  return input == nullptr ? Value{.shape = {0}} : input->value;
}

void ReplaceInput(Fragment& fragment, int slot, Value value) {
  // A new operand, since the old one may be wired to another slot too.
  std::string name = std::format("replacement_{}", fragment.operands.size());
  while (fragment.nodes[0].input_size() <= slot) fragment.nodes[0].add_input("");
  fragment.nodes[0].set_input(slot, name);
  fragment.operands.push_back({.value = std::move(value), .name = std::move(name)});
}

}  // namespace opgrid
