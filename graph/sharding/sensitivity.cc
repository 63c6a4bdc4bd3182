#include "graph/sharding/sensitivity.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <ranges>

#include "graph/core/operators.h"
#include "shared/models/traversal.h"
#include "shared/tensors/magnitudes.h"

namespace opgrid {
namespace {

/// A few float32 units in the last place.
constexpr double kRounding = 1e-6;
/// Half-precision rounding of two values, with room to spare.
constexpr double kHalfRounding = 2e-3;
constexpr int kProbes = 8;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool IsWhole(double number) { return number == std::floor(number); }

/// A float tensor, with the distance by which each element may be off.
class Blurred {
 public:
  Blurred(const Value& tensor, Margin margin) : numbers_(Numbers(tensor)), margin_(margin) {
    if (!margin.computed || numbers_.empty()) return;
    // A sum near zero keeps the error of its terms. The median ignores mask values such as -1e9.
    std::vector<double> sample;
    for (size_t at = 0; at < numbers_.size(); at += numbers_.size() / 256 + 1) {
      sample.push_back(std::isfinite(numbers_[at]) ? std::abs(numbers_[at]) : 0);
    }
    std::ranges::sort(sample);
    typical_ = sample[(sample.size() - 1) / 2];
  }

  size_t size() const { return numbers_.size(); }
  double operator[](size_t at) const { return numbers_[at]; }
  double Blur(size_t at) const {
    return std::isfinite(numbers_[at]) ? margin_.relative * (std::abs(numbers_[at]) + typical_) : 0;
  }
  /// A value right on a threshold was put there, as Relu puts zeros, unless it is a coincidence.
  bool IsNear(size_t at, double threshold) const {
    if (numbers_[at] == threshold) return margin_.computed && !IsWhole(threshold);
    return std::abs(numbers_[at] - threshold) <= Blur(at);
  }

 private:
  std::vector<double> numbers_;
  Margin margin_;
  double typical_ = 0;
};

Nearness Mark(size_t count, const auto& is_near) {
  std::string mask(count, '\0');
  for (size_t at = 0; at < count; ++at) mask[at] = is_near(at) ? 1 : 0;
  return {mask.contains('\1') ? std::move(mask) : ""};
}

/// Where element `at` of a tensor of shape `whole` comes from in one that was broadcast to it.
size_t SourceIndex(size_t at, const Sizes& whole, const Sizes& part) {
  size_t index = 0;
  size_t stride = 1;
  for (size_t back = 1; back <= std::min(part.size(), whole.size()); ++back) {
    const auto size = static_cast<size_t>(part[part.size() - back]);
    index += at % whole[whole.size() - back] % size * stride;
    at /= whole[whole.size() - back];
    stride *= size;
  }
  return index;
}

Nearness NearPairs(const Value& left, const Value& right, const Value& output, Margin margin,
                   bool remainder) {
  const Blurred a(left, margin);
  const Blurred b(right, margin);
  return Mark(output.count(), [&](size_t at) {
    const size_t i = SourceIndex(at, output.shape, left.shape);
    const size_t j = SourceIndex(at, output.shape, right.shape);
    if (!remainder) return a.IsNear(i, b[j]) || b.IsNear(j, a[i]);
    const double multiple = std::round(a[i] / b[j]);
    return multiple != 0 && a.IsNear(i, multiple * b[j]);
  });
}

Nearness NearExtremes(const onnx::NodeProto& node, const Value& input, Margin margin) {
  const Blurred x(input, margin);
  if (x.size() == 0 || input.shape.empty()) return {};
  const int64_t written = IntAttribute(node, "axis");
  const auto axis = input.shape.begin() + (written < 0 ? std::ssize(input.shape) : 0) + written;
  const auto length = static_cast<size_t>(*axis);
  const size_t inner = std::reduce(axis + 1, input.shape.end(), size_t{1}, std::multiplies());
  const double sign = node.op_type() == "ArgMax" ? 1 : -1;
  return Mark(x.size() / length, [&](size_t at) {
    const size_t first = at / inner * length * inner + at % inner;
    size_t best = first;
    for (size_t i = first; i < first + length * inner; i += inner) {
      if (std::isnan(x[i])) return true;
      if (sign * x[i] > sign * x[best]) best = i;
    }
    for (size_t i = first; i < first + length * inner; i += inner) {
      if (i != best && (x[i] == x[best] || x.IsNear(best, x[i]))) return true;
    }
    return false;
  });
}

/// The point nearest to `number` at which an element-wise operator jumps, if it does anywhere.
std::function<double(double)> JumpFinder(const onnx::NodeProto& node, const Value& output) {
  const std::string_view op = StandardOp(node);
  const auto real = [&](std::string_view name, double otherwise) {
    const auto* attribute = FindAttribute(node, name);
    return attribute == nullptr ? otherwise : attribute->f();
  };
  const bool cast = op == "Cast" || op == "CastLike";
  if (op == "Floor" || op == "Ceil") return [](double x) { return std::round(x); };
  if (op == "Round") return [](double x) { return std::floor(x) + 0.5; };
  if (op == "Sign" || (cast && output.type == kBool)) return [](double) { return 0.0; };
  if (cast && output.Holds(ElementType::Kind::kInteger)) {
    return [](double x) { return std::copysign(std::max(1.0, std::abs(std::round(x))), x); };
  }
  if (op == "ThresholdedRelu") return [at = real("alpha", 1)](double) { return at; };
  if (op == "Shrink" && real("bias", 0) != real("lambd", 0.5)) {
    return [at = real("lambd", 0.5)](double x) { return std::copysign(at, x); };
  }
  return nullptr;
}

/// Spares a second run of most heavy nodes: the usual tolerance covers a sum of products whose
/// result is not much smaller than its largest term.
bool IsFarFromCancelling(const Fragment& fragment, const Value& output) {
  const onnx::NodeProto& node = fragment.nodes[0];
  const std::string_view op = StandardOp(node);
  if (!op.starts_with("Conv") && op != "MatMul" && op != "Gemm") return false;
  const auto largest = [&](int slot) {
    return LargestMagnitude(fragment.Input(node, slot)->value);
  };
  return LargestMagnitude(output) >= 0.2 * largest(0) * largest(1);
}

/// Winograd's method and the FFT add up terms that are far larger than the result, so the error of
/// every element follows the largest one.
double NoiseOfFastConvolution(const Fragment& fragment, const Value& output) {
  constexpr double kShareOfLargest = 1e-3;
  if (StandardOp(fragment.nodes[0]) != "Conv") return 0;
  const Sizes& weights = fragment.Input(fragment.nodes[0], 1)->value.shape;
  const bool has_window =
      std::ranges::any_of(weights | std::views::drop(2), [](int64_t size) { return size > 1; });
  return has_window ? kShareOfLargest * LargestMagnitude(output) : 0;
}

/// Operators that choose by comparing, in ways that only running them shows.
bool Selects(const onnx::NodeProto& node) {
  const std::string& op = node.op_type();
  return op == "TopK" || op == "NonMaxSuppression" || op == "Hardmax" ||
         (op == "MaxPool" && node.output_size() > 1 && !node.output(1).empty()) ||
         (op == "GridSample" && StringAttribute(node, "mode") == "nearest");
}

Fragment Disturb(Fragment fragment, Margin margin, int probe) {
  // Each pattern is tried in both directions, so that every exact tie is broken both ways.
  Dice dice(probe / 2);
  const double direction = probe % 2 == 0 ? 1 : -1;
  for (Operand& operand : fragment.operands) {
    if (operand.constant || !operand.value.IsFloat()) continue;
    const Blurred x(operand.value, margin);
    const double least = operand.value.element().bits > 16 ? 1e-30 : 1e-6;
    operand.value = MakeTensor(operand.value.type, operand.value.shape, [&](size_t at) {
      return x[at] + direction * dice.Between(-1, 1) * std::max(x.Blur(at), least);
    });
  }
  return fragment;
}

std::vector<Nearness> Probe(const Fragment& fragment, const std::string& id,
                            const std::vector<Value>& outputs, Margin margin,
                            Reference& reference) {
  const std::string& op = fragment.nodes[0].op_type();
  std::vector<Nearness> found(outputs.size());
  for (int probe = 0; probe < kProbes; ++probe) {
    const auto others = reference.Run(Disturb(fragment, margin, probe), id);
    for (size_t index = 0; others && index < outputs.size(); ++index) {
      const Value& ours = outputs[index];
      const Value& other = (*others)[index];
      // The chosen values of a tie are the same whichever wins.
      if (ours.IsFloat() && (op == "TopK" || op == "MaxPool")) continue;
      if (ours.shape == other.shape && ours.data.view == other.data.view) continue;
      if (op == "NonMaxSuppression") return {{.throughout = true}};
      const Blurred plain(ours, {ours.IsFloat() ? 2 * margin.relative : 0, margin.computed});
      const std::string& before = found[index].undecided;
      found[index] = Mark(ours.count(), [&](size_t at) {
        return (!before.empty() && before[at] != 0) ||
               std::abs(other.At(at) - plain[at]) > plain.Blur(at) + kRounding;
      });
    }
  }
  return found;
}

}  // namespace

Margin CaseMargin(const Fragment& fragment) {
  // Among thousands of sorted scores, nearly all are within half-precision rounding of another.
  const std::string& op = fragment.nodes[0].op_type();
  const bool sorts = op == "TopK" || op == "NonMaxSuppression";
  const int32_t type = fragment.operands.empty() ? kFloat32 : fragment.operands[0].value.type;
  if (type == kBfloat16) return {8 * kHalfRounding};
  return {sorts && type != kFloat16 ? kRounding : kHalfRounding};
}

Margin ModelMargin(v1::Precision precision, bool rounded) {
  // Just enough to break ties.
  if (!rounded) return {precision <= v1::PRECISION_FLOAT32 ? kRounding : kHalfRounding};
  if (precision <= v1::PRECISION_FLOAT32) return {10 * kRounding, true};
  return {precision == v1::PRECISION_FLOAT16 ? 2 * kHalfRounding : 16 * kHalfRounding, true};
}

std::vector<Nearness> FindNearness(const Fragment& fragment, const std::string& id,
                                   const std::vector<Value>& outputs, Margin margin,
                                   Reference& reference) {
  const onnx::NodeProto& node = fragment.nodes[0];
  const std::string_view op = StandardOp(node);
  const Operand* first = fragment.Input(node, 0);
  if (op.empty() || first == nullptr || !first->value.IsFloat() || outputs.empty()) return {};
  if (Selects(node)) return Probe(fragment, id, outputs, margin, reference);
  if (op == "ArgMax" || op == "ArgMin") return {NearExtremes(node, first->value, margin)};
  if (op == "Equal" || op == "Mod" || op.starts_with("Greater") || op.starts_with("Less")) {
    const Value& second = fragment.Input(node, 1)->value;
    return {NearPairs(first->value, second, outputs[0], margin, op == "Mod")};
  }
  const auto jump = JumpFinder(node, outputs[0]);
  if (!jump) return {};
  const Blurred x(first->value, margin);
  // Large numbers would otherwise all be near a whole one.
  const double farthest = margin.computed ? kInfinity : 0.05;
  return {Mark(x.size(), [&](size_t at) {
    const double threshold = jump(x[at]);
    return (x.IsNear(at, threshold) && std::abs(x[at] - threshold) <= farthest) ||
           (op == "Round" && x[at] == threshold);
  })};
}

Value Shake(const Value& value, Dice& dice) {
  if (!value.IsTensor() || value.type != kFloat32) return value;
  // Every activation passes through here, so one throw of the dice seeds a cheaper generator.
  auto state = static_cast<uint32_t>(dice.Between(0, 0x1p32));
  std::string data(value.data.view);
  for (float& x : std::span(reinterpret_cast<float*>(data.data()), value.count())) {
    state = state * 1664525 + 1013904223;
    const bool whole = !(std::abs(x) < 0x1p23F) || x == static_cast<float>(static_cast<int>(x));
    const float error =
        static_cast<float>(static_cast<int32_t>(state)) * float{kRounding * 0x1p-31};
    x += whole ? 0 : x * error;
  }
  Value shaken = value;
  shaken.data = Bytes::Own(std::move(data));
  return shaken;
}

double LargestMagnitude(const Value& tensor) {
  if (tensor.type == kFloat32) return LargestFloatBelow(tensor.data.view, kInfinity);
  double largest = 0;
  for (const double x : Numbers(tensor)) {
    if (std::abs(x) > largest && std::isfinite(x)) largest = std::abs(x);
  }
  return largest;
}

double NoiseBetween(const Value& plain, const Value& shaken) {
  if (!plain.IsFloat()) return 0;
  if (plain.shape != shaken.shape || !shaken.IsFloat()) return kInfinity;
  // One sample of the noise may be well short of the worst.
  constexpr double kSafety = 4;
  const double covered = 1e-4 * LargestMagnitude(plain) / kSafety;
  const std::vector<double> ours = Numbers(plain);
  const std::vector<double> others = Numbers(shaken);
  double largest = 0;
  for (size_t at = 0; at < ours.size(); ++at) {
    if (std::isfinite(ours[at]) != std::isfinite(others[at])) return kInfinity;
    const double moved = std::abs(ours[at] - others[at]);
    if (moved > covered + 1e-3 * std::abs(ours[at]) / kSafety) largest = std::max(largest, moved);
  }
  return kSafety * largest;
}

std::vector<double> MeasureNoise(const Fragment& fragment, const std::string& id,
                                 const std::vector<Value>& outputs, Reference& reference) {
  if (!Accumulates(fragment.nodes[0])) return {};
  const double least = NoiseOfFastConvolution(fragment, outputs[0]);
  if (IsFarFromCancelling(fragment, outputs[0])) return {least};
  Fragment shaken = fragment;
  Dice dice(0);
  for (Operand& operand : shaken.operands) {
    if (!operand.constant) operand.value = Shake(operand.value, dice);
  }
  const auto others = reference.Run(shaken, id);
  std::vector<double> noise;
  for (size_t index = 0; others && index < outputs.size(); ++index) {
    noise.push_back(std::max(least, NoiseBetween(outputs[index], (*others)[index])));
  }
  return noise;
}

}  // namespace opgrid
