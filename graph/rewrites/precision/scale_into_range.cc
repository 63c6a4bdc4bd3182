// ReduceL2(x)                   =>  ReduceL2(x / 64) * 64
// Sqrt(Mean(x * x) + epsilon)   =>  Sqrt(Mean((x / 64) * (x / 64)) + epsilon / 4096) * 64
//
// A tensor that does not fit float16 is held divided by a power of two, its exponent. Each operator
// that lets a factor through passes the exponent on, and any other gets the true values back.

#include <onnx/defs/attr_proto_util.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "graph/changes/tidy.h"
#include "graph/core/operators.h"
#include "graph/rewrites/precision/tested_values.h"
#include "graph/rewrites/registry.h"
#include "shared/compare/tolerance.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

// Powers of two that a tensor's largest value lies between. float16 ends at 16, and loses digits
// below -14.
constexpr double kHighestFitting = 14;
constexpr double kLowestFitting = -10;
constexpr double kAimedAt = 8;
/// What is lifted keeps much room for inputs that are larger than the tested ones.
constexpr double kLiftedTo = -2;
/// A factor that suits noise may leave real data no digits.
constexpr double kMostForNoise = 16;

bool IsAmong(std::string_view op, std::string_view ops) {
  return RewriteEntry{.ops = ops}.Takes(op) && !op.empty();
}

/// The slots that must share one exponent, which the outputs then have too.
std::vector<int> ListLinearSlots(const onnx::NodeProto& node) {
  const std::string_view op = StandardOp(node);
  if (IsAmong(op, "Add Concat Max Mean Min Sub Sum") || (op == "Clip" && node.attribute().empty()))
    return {std::from_range, std::views::iota(0, node.input_size())};
  if (op == "Where") return {1, 2};
  if (op == "Pad" && node.input_size() > 1) return {0, 2};
  if (IsAmong(op,
              "Abs AveragePool CumSum DepthToSpace Expand Flatten Gather GatherElements GatherND "
              "GlobalAveragePool GlobalMaxPool Identity LeakyRelu MaxPool Neg PRelu ReduceL1 "
              "ReduceL2 ReduceMax ReduceMean ReduceMin ReduceSum Relu Reshape Slice SpaceToDepth "
              "Split Squeeze Tile Transpose Unsqueeze")) {
    return {0};
  }
  return {};
}

class RangeScaler {
 public:
  RangeScaler(RewriteState& state, std::map<std::string, double> sizes)
      : state_(state), constants_(state), sizes_(std::move(sizes)) {}

  Expected<> Run() {
    auto& listed = *state_.model.proto.mutable_graph()->mutable_node();
    for (onnx::NodeProto* node : std::vector(listed.pointer_begin(), listed.pointer_end())) {
      if (node->input().empty() || node->output().empty()) continue;
      if (StandardOp(*node) == "Shape") {
        node->set_input(0, Held(node->input(0), ExponentOf(node->input(0))));
      } else if (sizes_.contains(node->output(0))) {
        Rename(*node, Adjust(*node));
      }
    }
    if (largest_exponent_ == 0) return Invalid("it finds nothing that a factor would make fit");
    if (!state_.has_real_inputs && largest_exponent_ > kMostForNoise) {
      return Invalid("factors of up to {:.0g} would suit only the generated inputs; give --samples",
                     std::exp2(largest_exponent_));
    }
    state_.restrictions.push_back(
        std::format("at float16 it is made for values like those of the {} inputs; far smaller "
                    "ones lose digits, and far larger ones overflow",
                    state_.has_real_inputs ? "given" : "generated"));
    return {};
  }

 private:
  /// One input of a product.
  struct Factor {
    std::string name;
    double power;
    double exponent = 0;
  };

  /// The power of two of its largest value. Minus infinity for zeros.
  double SizeOf(const std::string& name) const {
    return std::log2(sizes_.contains(name) ? sizes_.at(name) : 0);
  }
  static bool Fits(double size) {
    return std::isinf(size) || (size >= kLowestFitting && size <= kHighestFitting);
  }
  /// 0 if that will do, and otherwise `current` if that will.
  static double ChooseExponent(double size, double current) {
    if (Fits(size)) return 0;
    if (Fits(size - current)) return current;
    return std::ceil(size - (size < kLowestFitting ? kLiftedTo : kAimedAt));
  }
  double ExponentOf(const std::string& name) const {
    return exponents_.contains(name) ? exponents_.at(name) : 0;
  }
  /// For an operator that sums the squares of values up to that size.
  static double MakeRoomForSquares(double size, double exponent) {
    return 2 * (size - exponent) > kHighestFitting ? std::ceil(size - (kAimedAt / 2)) : exponent;
  }

  /// Gives the node the inputs that it needs, and returns the exponent of its outputs.
  double Adjust(onnx::NodeProto& node) {
    if (const std::vector<int> slots = ListLinearSlots(node); !slots.empty())
      return AdjustLinear(node, slots);
    if (std::vector<Factor> factors = ListFactors(node); !factors.empty())
      return AdjustProduct(node, std::move(factors));
    if (IsAmong(StandardOp(node), "InstanceNormalization LayerNormalization RMSNormalization") &&
        node.output_size() == 1) {
      AdjustNormalisation(node);
    }
    return 0;
  }

  double AdjustLinear(onnx::NodeProto& node, std::vector<int> slots) {
    std::erase_if(slots,
                  [&](int slot) { return slot >= node.input_size() || node.input(slot).empty(); });
    double size = SizeOf(node.output(0));
    double current = 0;
    for (const int slot : slots) {
      // The bound of a Clip may be as large as the type allows.
      if (node.op_type() != "Clip" || slot == 0) size = std::max(size, SizeOf(node.input(slot)));
      if (current == 0) current = ExponentOf(node.input(slot));
    }
    double exponent = ChooseExponent(size, current);
    if (node.op_type() == "ReduceL2") exponent = MakeRoomForSquares(size, exponent);
    for (const int slot : slots) node.set_input(slot, Held(node.input(slot), exponent));
    return exponent;
  }

  /// Empty unless the node is a product of powers of its inputs, or a sum of such products.
  std::vector<Factor> ListFactors(const onnx::NodeProto& node) const {
    const std::string_view op = StandardOp(node);
    std::map<std::string, double> powers;
    double& first = powers[node.input(0)];
    if (op == "Reciprocal") first = -1;
    if (op == "Sqrt") first = 0.5;
    if (op == "ReduceSumSquare") first = 2;
    if (op == "Pow") {
      const std::optional<Value> power = constants_.Find(node.input(1));
      if (power && power->count() == 1) first = power->floats()[0];
    }
    if (IsAmong(op, "Conv ConvTranspose Div Gemm MatMul Mul")) {
      first = 1;
      powers[node.input(1)] += op == "Div" ? -1 : 1;
    }
    std::vector<Factor> factors;
    for (const auto& [name, power] : powers) {
      if (power != 0) factors.push_back({name, power});
    }
    return factors;
  }

  double AdjustProduct(onnx::NodeProto& node, std::vector<Factor> factors) {
    for (Factor& factor : factors)
      factor.exponent = ChooseExponent(SizeOf(factor.name), ExponentOf(factor.name));
    const auto total = [&] {
      double sum = 0;
      for (const Factor& factor : factors) sum += factor.power * factor.exponent;
      return sum;
    };
    const double size = SizeOf(node.output(0));
    if (!Fits(size - total())) {
      const double wanted = ChooseExponent(size, total());
      const double direction = wanted > total() ? 1 : -1;
      // Each step goes to the factor that has the most room. A constant costs no node.
      const auto room = [&](const Factor& factor) {
        const double held = SizeOf(factor.name) - factor.exponent;
        const double left =
            direction * factor.power > 0 ? held - kLowestFitting : kHighestFitting - held;
        return left + (left > kAimedAt / 2 && constants_.Find(factor.name) ? kHighestFitting : 0);
      };
      while (direction * (wanted - total()) > 0) {
        Factor& factor = *std::ranges::max_element(factors, {}, room);
        factor.exponent += std::copysign(std::max(1.0, std::floor(1 / std::abs(factor.power))),
                                         direction * factor.power);
      }
    }
    const bool has_bias = node.input_size() > 2 && !node.input(2).empty();
    if (has_bias) node.set_input(2, Held(node.input(2), total()));
    for (std::string& input : *node.mutable_input() | std::views::take(2)) {
      const auto factor = std::ranges::find(factors, input, &Factor::name);
      if (factor != factors.end()) input = Held(input, factor->exponent);
    }
    return total();
  }

  void AdjustNormalisation(onnx::NodeProto& node) {
    constexpr float kUsualEpsilon = 1e-5F;
    const double exponent = MakeRoomForSquares(SizeOf(node.input(0)), 0);
    if (exponent == 0) return;
    node.set_input(0, Held(node.input(0), exponent));
    const onnx::AttributeProto* given = FindAttribute(node, "epsilon");
    const double epsilon =
        (given == nullptr ? kUsualEpsilon : given->f()) / std::exp2(2 * exponent);
    google::protobuf::erase_if(*node.mutable_attribute(),
                               [](const auto& each) { return each.name() == "epsilon"; });
    *node.add_attribute() = onnx::MakeAttribute("epsilon", static_cast<float>(epsilon));
  }

  /// The old name goes to a Mul that restores the value, and is pruned if nothing reads it.
  void Rename(onnx::NodeProto& node, double exponent) {
    for (std::string& output : *node.mutable_output()) {
      if (exponent == 0 || !sizes_.contains(output)) continue;
      const std::string old = std::exchange(output, constants_.FreshName(output + "_scaled"));
      exponents_[old] = exponent;
      held_[{old, exponent}] = output;
      Shift(output, exponent, old);
    }
  }

  /// The name of the value, divided by 2 to that power.
  std::string Held(const std::string& name, double exponent) {
    if (exponent == 0) return name;
    largest_exponent_ = std::max(largest_exponent_, std::abs(exponent));
    const auto [entry, is_new] = held_.try_emplace({name, exponent});
    if (!is_new) return entry->second;
    if (const std::optional<Value> constant = constants_.Find(name)) {
      const auto scaled = [&](size_t at) { return constant->floats()[at] / std::exp2(exponent); };
      return entry->second =
                 constants_.Add(name + "_scaled", MakeTensor(kFloat32, constant->shape, scaled));
    }
    return entry->second = Shift(Held(name, ExponentOf(name)), ExponentOf(name) - exponent, "");
  }

  /// Multiplies by 2 to that power, with factors that float16 can hold.
  std::string Shift(std::string value, double power, const std::string& output) {
    while (std::abs(power) > kHighestFitting) {
      const double step = std::copysign(kHighestFitting, power);
      value = constants_.AddMul(value, std::exp2(step));
      power -= step;
    }
    return constants_.AddMul(value, std::exp2(power), output);
  }

  RewriteState& state_;
  ConstantEditor constants_;
  /// By name: the largest magnitude of each float32 tensor.
  const std::map<std::string, double> sizes_;
  /// Those with which nodes give their outputs.
  std::map<std::string, double> exponents_;
  std::map<std::pair<std::string, double>, std::string> held_;
  double largest_exponent_ = 0;
};

}  // namespace

Expected<> ScaleIntoRange(RewriteState& state) {
  SortNodes(*state.model.proto.mutable_graph());
  std::map<std::string, double> sizes;
  TRY(VisitTestedValues(state, [&](const std::string& name, const Value& tensor) {
    // A mask does its work as an infinity too.
    const Number mask_from =
        MaskThreshold({tensor.element(), tensor.shape, tensor.data.view, tensor.count()});
    const bool has_mask =
        std::ranges::none_of(tensor.floats(), [&](float each) { return each >= mask_from; });
    double& largest = sizes[name];
    for (const float each : tensor.floats()) {
      if (std::isfinite(each) && (!has_mask || each > -mask_from))
        largest = std::max<double>(largest, std::abs(each));
    }
  }));
  return RangeScaler(state, std::move(sizes)).Run();
}

}  // namespace opgrid
