#include "graph/deriving/taps.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "graph/core/operators.h"
#include "graph/core/order.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

// docs/limits.md states these. Past either, every second tap goes.
constexpr size_t kMostTaps = 400;
constexpr uint64_t kMostTappedBytes = uint64_t{512} << 20;

/// Of each tensor that the inputs decide.
using ComputedTypes = std::map<std::string, onnx::TypeProto, std::less<>>;

ComputedTypes ListComputed(const LoadedTrial& loaded, Reference& reference) {
  ComputedTypes types;
  Walker(loaded.model, reference, [&](const Step& step, Scope& scope) {
    for (const std::string_view name : step.exposed) {
      const Datum& datum = scope.Find(name);
      if (!datum.missing && !datum.operand.constant && datum.value().IsFloat() &&
          datum.value().count() > 0)
        types.emplace(name, TypeOf(datum.value()));
    }
    return true;
  }).Rehearse(loaded.inputs);
  return types;
}

class TapChooser {
 public:
  TapChooser(const onnx::GraphProto& graph, ComputedTypes types)
      : graph_(graph), order_(RunOrder(graph)), types_(std::move(types)) {}

  std::vector<Tap> Run() const {
    std::vector<std::string> tensors = ListEnds();
    while (tensors.size() > 1 &&
           (tensors.size() > kMostTaps || BytesOf(tensors) > kMostTappedBytes))
      tensors = {std::from_range, tensors | std::views::stride(2)};
    std::set<std::string_view> ends(std::from_range, tensors);
    for (const onnx::ValueInfoProto& output : graph_.output()) ends.insert(output.name());

    // By a tensor that is no tap: the positions of the nodes since the last taps.
    std::map<std::string_view, std::set<size_t>> open;
    std::vector<Tap> taps;
    for (size_t position = 0; position < order_.size(); ++position) {
      const onnx::NodeProto& node = graph_.node(order_[position]);
      std::set<size_t> own = {position};
      for (const std::string_view name : Reads(node)) own.insert_range(open[name]);
      for (const std::string& output : node.output()) {
        if (!types_.contains(output)) continue;
        if (ends.contains(output)) {
          taps.push_back(MakeTap(output, own));
        } else {
          open[output] = own;
        }
      }
    }
    return taps;
  }

  const onnx::TypeProto& TypeOfTap(const Tap& tap) const { return types_.at(tap.tensor); }

 private:
  bool HasWeights(const onnx::NodeProto& node) const {
    const std::string_view op = StandardOp(node);
    const bool sums =
        op.starts_with("Conv") || op == "Gemm" || op == "MatMul" || op == "GRU" || op == "LSTM";
    return sums && node.input_size() > 1 && !types_.contains(node.input(1));
  }

  /// It brings together tensors that each have a scale of their own.
  bool Joins(const onnx::NodeProto& node) const {
    if (StandardOp(node) == "Concat") return true;
    return StandardOp(node) == "Add" &&
           std::ranges::all_of(node.input(), [&](const std::string& input) {
             return types_.contains(input) && types_.contains(node.output(0)) &&
                    types_.at(input).SerializeAsString() ==
                        types_.at(node.output(0)).SerializeAsString();
           });
  }

  /// What a layer with weights reads, what it gives after its activation, and what is joined.
  std::vector<std::string> ListEnds() const {
    std::set<std::string_view> ends;
    std::set<std::string_view> after_weights;
    for (const int index : order_) {
      const onnx::NodeProto& node = graph_.node(index);
      const bool activates = IsElementwise(node) || StandardOp(node) == "BatchNormalization";
      const bool follows = std::ranges::any_of(
          node.input(), [&](const std::string& input) { return after_weights.contains(input); });
      if (Joins(node)) {
        ends.insert_range(node.input());
        ends.insert_range(node.output());
      } else if (HasWeights(node) || (activates && follows)) {
        if (HasWeights(node)) ends.insert(node.input(0));
        after_weights.insert_range(node.output());
      } else if (StandardOp(node) != "Shape") {
        for (const std::string& input : node.input()) {
          if (after_weights.contains(input)) ends.insert(input);
        }
      }
    }
    std::vector<std::string> sorted;
    for (const int index : order_) {
      for (const std::string& output : graph_.node(index).output()) {
        if (ends.contains(output) && types_.contains(output)) sorted.push_back(output);
      }
    }
    return sorted;
  }

  uint64_t BytesOf(const std::vector<std::string>& tensors) const {
    uint64_t bytes = 0;
    for (const std::string& tensor : tensors) {
      uint64_t own = sizeof(float);
      for (const auto& size : types_.at(tensor).tensor_type().shape().dim())
        own *= size.dim_value();
      bytes += own;
    }
    return bytes;
  }

  Tap MakeTap(const std::string& tensor, const std::set<size_t>& positions) const {
    Tap tap{tensor};
    for (const size_t position : positions) tap.nodes.push_back(order_[position]);
    const auto importance = [&](int index) {
      const onnx::NodeProto& node = graph_.node(index);
      return std::tuple(HasWeights(node),
                        !IsElementwise(node) && !OnlyMovesData(node) && !Accumulates(node),
                        !OnlyMovesData(node));
    };
    tap.chief = std::ranges::max(tap.nodes | std::views::reverse, {}, importance);
    return tap;
  }

  const onnx::GraphProto& graph_;
  const std::vector<int> order_;
  const ComputedTypes types_;
};

}  // namespace

std::vector<Tap> ChooseTaps(const LoadedTrial& whole_model, Reference& reference) {
  return TapChooser(whole_model.model.proto.graph(), ListComputed(whole_model, reference)).Run();
}

Expected<v1::Derived> AddTaps(const LoadedTrial& whole_model, const DeriveContext& context) {
  const TapChooser chooser(whole_model.model.proto.graph(),
                           ListComputed(whole_model, context.reference));
  onnx::ModelProto model = whole_model.model.proto;
  v1::Trial trial = whole_model.trial;
  for (const Tap& tap : chooser.Run()) {
    if (std::ranges::contains(trial.outputs(), tap.tensor, &v1::ExpectedOutput::name)) continue;
    trial.add_outputs()->set_name(tap.tensor);
    onnx::ValueInfoProto& output = *model.mutable_graph()->add_output();
    output.set_name(tap.tensor);
    *output.mutable_type() = chooser.TypeOfTap(tap);
  }
  // With nothing to be wrong about, the trial is not run a second time to confirm that.
  for (v1::ExpectedOutput& output : *trial.mutable_outputs()) output.clear_value();
  trial.set_keep_outputs(true);
  trial.clear_optimise();
  trial.set_model(TRY(context.blobs.PutMessage(model)));
  v1::Derived derived;
  derived.set_trial(TRY(context.blobs.PutMessage(trial)));
  return derived;
}

}  // namespace opgrid
