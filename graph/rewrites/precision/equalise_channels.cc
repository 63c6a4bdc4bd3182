// Conv(Relu(Conv(x, w1)), w2)  =>  Conv(Relu(Conv(x, w1 / s)), w2 * s)
// Conv(Concat(a, b), w)        =>  Conv(Concat(a / s, b), w * s)
//
// A tensor has one step for all its channels, so a wide channel leaves the others no steps. Its
// scale moves into the weights that read it, until values and weights share the difference.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>

#include "graph/changes/wiring.h"
#include "graph/rewrites/precision/tested_values.h"
#include "graph/rewrites/registry.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// A channel must be this many times as wide as a narrow one to be worth a change.
constexpr double kLeastUnevenness = 8;

/// A constant input of a node, and the channel that each of its elements belongs to.
struct ChannelWeights {
  onnx::NodeProto* node;
  int slot;
  std::function<size_t(size_t)> channel_of;
};

/// The nodes between the one that makes some channels and those that sum them.
struct ChannelPath {
  /// Its channels are on axis 1, and not on the last.
  bool is_map = false;
  size_t channels = 0;
  /// They are divided by the scales, and `readers` are multiplied.
  std::vector<ChannelWeights> makers;
  std::vector<ChannelWeights> readers;
};

/// The largest magnitude in each channel, if those are on axis 1, and if they are on the last.
struct ChannelWidths {
  Sizes shape;
  std::vector<double> of_map;
  std::vector<double> of_rows;

  void Add(const Value& tensor) {
    shape = tensor.shape;
    if (shape.size() < 2 || tensor.count() == 0) return;
    of_map.resize(shape[1]);
    of_rows.resize(shape.back());
    const size_t plane = tensor.count() / shape[0] / shape[1];
    for (const auto [at, value] : std::views::enumerate(tensor.floats())) {
      for (double* widest : {&of_map[at / plane % of_map.size()], &of_rows[at % of_rows.size()]})
        *widest = std::max<double>(*widest, std::abs(value));
    }
  }
};

/// The number that a quarter of them lie below. Dead channels do not count.
double LowQuartile(std::vector<double> numbers) {
  std::erase_if(numbers, [](double each) { return !(each > 0); });
  if (numbers.empty()) return 0;
  std::ranges::sort(numbers);
  return numbers[(numbers.size() - 1) / 4];
}

class ChannelEqualiser {
 public:
  ChannelEqualiser(RewriteState& state, std::map<std::string, ChannelWidths> widths)
      : wiring_(*state.model.proto.mutable_graph()),
        constants_(state),
        widths_(std::move(widths)) {}

  /// Returns whether it has changed anything.
  bool Equalise(onnx::NodeProto& node) {
    if (node.output().empty() || !widths_.contains(node.output(0))) return false;
    for (const bool is_map : {true, false}) {
      ChannelPath path{.is_map = is_map};
      path.channels = WidthsOf(node.output(0), path).size();
      const bool is_concat = JoinsChannels(node, is_map);
      if (path.channels < 2 || !(is_concat || AddMakers(node, path)) ||
          !Follow(node.output(0), path) || path.readers.empty()) {
        continue;
      }
      std::vector<double> scales = ChooseScales(path);
      if (scales.empty()) continue;
      if (is_concat) ScaleInputs(node, path, scales);
      for (const auto& [maker, slot, channel_of] : path.makers)
        constants_.Multiply(*maker, slot, [&](size_t at) { return 1 / scales[channel_of(at)]; });
      for (const auto& [reader, slot, channel_of] : path.readers)
        constants_.Multiply(*reader, slot, [&](size_t at) { return scales[channel_of(at)]; });
      return std::ranges::count(scales, 1) != std::ssize(scales);
    }
    return false;
  }

 private:
  const std::vector<double>& WidthsOf(const std::string& name, const ChannelPath& path) {
    return path.is_map ? widths_[name].of_map : widths_[name].of_rows;
  }

  bool JoinsChannels(const onnx::NodeProto& node, bool is_map) {
    const auto rank = std::ssize(widths_[node.output(0)].shape);
    return StandardOp(node) == "Concat" && rank > 1 &&
           (IntAttribute(node, "axis") + rank) % rank == (is_map ? 1 : rank - 1);
  }

  std::optional<Value> ConstantOf(const onnx::NodeProto& node, int slot) const {
    return slot < node.input_size() ? constants_.Find(node.input(slot)) : std::nullopt;
  }

  /// For a constant that has one element for each channel, where broadcasting puts them.
  bool AddVector(onnx::NodeProto& node, int slot, ChannelPath& path, bool broadcasts) {
    if (slot >= node.input_size() || node.input(slot).empty()) return true;
    const std::optional<Value> vector = ConstantOf(node, slot);
    if (!vector || vector->count() != path.channels) return false;
    const size_t after = path.is_map ? widths_[node.output(0)].shape.size() - 2 : 0;
    if (broadcasts &&
        (vector->shape.size() <= after || vector->shape[vector->shape.size() - 1 - after] == 1))
      return false;
    path.makers.push_back({&node, slot, std::identity()});
    return true;
  }

  bool AddMakers(onnx::NodeProto& node, ChannelPath& path) {
    const std::string_view op = StandardOp(node);
    const std::optional<Value> weights = ConstantOf(node, 1);
    if (op == "Mul") return AddVector(node, weights ? 1 : 0, path, true);
    if (!weights || path.is_map != (op == "Conv" || op == "BatchNormalization")) return false;
    if (op == "BatchNormalization" || op == "LayerNormalization")
      return AddVector(node, 1, path, !path.is_map) && AddVector(node, 2, path, !path.is_map);
    const size_t channels = path.channels;
    const size_t each = weights->count() / channels;
    if (op == "Conv" || (op == "Gemm" && IntAttribute(node, "transB") != 0)) {
      path.makers.push_back({&node, 1, [each](size_t at) { return at / each; }});
    } else if ((op == "Gemm" || op == "MatMul") && weights->shape.size() == 2) {
      path.makers.push_back({&node, 1, [channels](size_t at) { return at % channels; }});
    } else {
      return false;
    }
    return AddVector(node, 2, path, !path.is_map);
  }

  bool AddReader(onnx::NodeProto& node, ChannelPath& path) const {
    const std::string_view op = StandardOp(node);
    const std::optional<Value> weights = ConstantOf(node, 1);
    if (!weights || weights->count() == 0 || path.is_map != (op == "Conv")) return false;
    const size_t channels = path.channels;
    if (op == "Conv") {
      const auto in_group = static_cast<size_t>(weights->shape[1]);
      const size_t kernel = weights->count() / weights->shape[0] / in_group;
      const size_t of_group = weights->count() / IntAttribute(node, "group", 1);
      path.readers.push_back({&node, 1, [=](size_t at) {
                                return (at / of_group * in_group) + (at / kernel % in_group);
                              }});
    } else if (weights->shape.size() != 2 || (op != "Gemm" && op != "MatMul") ||
               IntAttribute(node, "transA") != 0) {
      return false;
    } else if (IntAttribute(node, "transB") != 0) {
      path.readers.push_back({&node, 1, [channels](size_t at) { return at % channels; }});
    } else {
      path.readers.push_back(
          {&node, 1, [each = weights->count() / channels](size_t at) { return at / each; }});
    }
    return true;
  }

  /// Returns whether every reader either sums the channels, or lets a positive factor through.
  bool Follow(const std::string& value, ChannelPath& path) {
    if (wiring_.IsOutput(value)) return false;
    return std::ranges::all_of(wiring_.ReadersOf(value), [&](onnx::NodeProto* reader) {
      const std::string_view op = StandardOp(*reader);
      if (op == "Shape") return true;
      if (std::ranges::count(reader->input(), value) != 1) return false;
      const bool is_first = reader->input(0) == value;
      if (is_first && AddReader(*reader, path)) return true;
      const bool is_pool = path.is_map && op.ends_with("Pool") && !op.contains("Roi");
      const bool lets_through =
          op == "Add" ? widths_[reader->output(0)].shape == widths_[value].shape &&
                            AddVector(*reader, is_first ? 1 : 0, path, true)
                      : is_first && (is_pool || op == "Identity" || op == "LeakyRelu" ||
                                     op == "PRelu" || op == "Relu");
      return lets_through && Follow(reader->output(0), path);
    });
  }

  /// Powers of two, or none if the channels are even enough.
  std::vector<double> ChooseScales(const ChannelPath& path) {
    std::vector<double> values(path.channels);
    std::vector<double> weights(path.channels);
    for (const auto& [reader, slot, channel_of] : path.readers) {
      for (auto [widest, own] : std::views::zip(values, WidthsOf(reader->input(0), path)))
        widest = std::max(widest, own);
      const Value tensor = ConstantOf(*reader, slot).value();
      for (const auto [at, weight] : std::views::enumerate(tensor.floats())) {
        double& widest = weights[channel_of(at)];
        widest = std::max<double>(widest, std::abs(weight));
      }
    }
    const double narrow = LowQuartile(values);
    const double widest = std::ranges::max(values);
    if (!std::isfinite(widest) || widest <= kLeastUnevenness * narrow) return {};
    const double usual =
        LowQuartile({std::from_range, std::views::zip_transform(std::divides(), values, weights)});
    std::vector<double> scales;
    for (const auto [value, weight] : std::views::zip(values, weights)) {
      // Nothing is widened, since a channel that is quiet on the samples may not be so on others.
      const double even = std::min(std::sqrt(value / weight / usual), value / narrow);
      scales.push_back(even > 2 ? std::exp2(std::round(std::log2(even))) : 1);
    }
    return scales;
  }

  /// Each input of a Concat can have only one scale, which is then that of all its channels.
  void ScaleInputs(onnx::NodeProto& concat, const ChannelPath& path, std::vector<double>& scales) {
    auto next = scales.begin();
    for (std::string& input : *concat.mutable_input()) {
      const std::span own(next, WidthsOf(input, path).size());
      next += std::ssize(own);
      const double scale = std::max(1.0, LowQuartile({std::from_range, own}));
      std::ranges::fill(own, scale);
      if (scale != 1) input = constants_.AddMul(input, 1 / scale);
    }
  }

  const Wiring wiring_;
  ConstantEditor constants_;
  std::map<std::string, ChannelWidths> widths_;
};

}  // namespace

Expected<> EqualiseChannels(RewriteState& state) {
  std::map<std::string, ChannelWidths> widths;
  TRY(VisitTestedValues(
      state, [&](const std::string& name, const Value& tensor) { widths[name].Add(tensor); }));
  ChannelEqualiser equaliser(state, std::move(widths));
  auto& listed = *state.model.proto.mutable_graph()->mutable_node();
  bool is_changed = false;
  for (onnx::NodeProto* node : std::vector(listed.pointer_begin(), listed.pointer_end()))
    is_changed = equaliser.Equalise(*node) || is_changed;
  if (!is_changed) return Invalid("no wide channel lies between two layers of weights");
  return {};
}

}  // namespace opgrid
