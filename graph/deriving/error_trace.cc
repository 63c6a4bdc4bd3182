// The reference computes each tap from the toolchain's own earlier taps, and what differs is that
// layer's own error. Each such error then goes alone into an exact walk, which shows its effect.

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "graph/core/order.h"
#include "graph/deriving/derive.h"
#include "graph/deriving/ranges.h"
#include "graph/deriving/substitution.h"
#include "graph/deriving/taps.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/models/traversal.h"
#include "shared/models/value_blobs.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Each costs a walk on the reference. docs/limits.md states it.
constexpr size_t kMostEffects = 128;
constexpr size_t kMostRangesShown = 64;

/// What the walks find out about one tap.
struct TapFindings {
  Tap tap;
  Value given;
  Value exact;
  /// The toolchain's values, less what the reference makes of the toolchain's inputs.
  std::vector<float> own_error;
  /// The first of its nodes whose range does not fit.
  std::optional<std::pair<int, RangeRisk>> risk;
  v1::NodeError figures;
};

/// `error` gets each position. Where the exact value is not finite, nothing counts.
double NormOfError(const Value& exact, const std::function<double(size_t)>& error) {
  double errors = 0;
  double values = 0;
  for (const auto [at, value] : std::views::enumerate(Numbers(exact))) {
    if (!std::isfinite(value)) continue;
    errors += std::pow(error(at), 2);
    values += value * value;
  }
  if (errors == 0) return 0;
  return std::isnan(errors) ? INFINITY : std::sqrt(errors / values);
}

v1::ValueRange RangeWithLabel(std::string_view label, std::ranges::range auto&& values) {
  v1::ValueRange range;
  range.set_label(Shorten(Printable(label), 80));
  const auto [low, high] = std::ranges::minmax(values);
  range.set_low(low);
  range.set_high(high);
  return range;
}

class ErrorTracer {
 public:
  ErrorTracer(const LoadedTrial& loaded, v1::Precision precision, const DeriveContext& context)
      : loaded_(loaded),
        graph_(loaded.model.proto.graph()),
        precision_(precision),
        context_(context) {}

  Expected<v1::Derived> Run(const v1::Tracing& tracing) {
    for (Tap& tap : ChooseTaps(loaded_, context_.reference)) {
      const auto given = std::ranges::find(tracing.values(), tap.tensor, &v1::NamedValue::name);
      if (given == tracing.values().end())
        return Invalid("the toolchain left out '{}'", tap.tensor);
      index_of_[tap.tensor] = taps_.size();
      taps_.push_back({std::move(tap), TRY(LoadValue(given->value(), context_.blobs))});
    }
    if (taps_.empty()) return Invalid("it has no tensor of floats");
    FindExactValues();
    TRY(FindOwnErrors());
    for (TapFindings& each : taps_) {
      // A tool that fuses a layer's nodes keeps what is between them in more bits.
      constexpr double kLeastOfALostRange = 0.1;
      if (each.risk && each.risk->first != each.tap.nodes.back() &&
          each.figures.own() < kLeastOfALostRange)
        each.risk.reset();
    }
    std::vector suspects(std::from_range, std::views::iota(size_t{0}, taps_.size()));
    std::ranges::stable_sort(suspects, std::greater(), [&](size_t at) {
      return std::pair(taps_[at].risk.has_value(), taps_[at].figures.own());
    });
    for (const size_t at : suspects | std::views::take(kMostEffects)) TRY(FindEffect(taps_[at]));
    PassNansBack();
    std::ranges::sort(suspects, {}, [&](size_t at) {
      // After the first overflow, others may only follow from it.
      const double effect = taps_[at].figures.effect();
      return std::tuple(-effect, std::isinf(effect) ? 0 : -taps_[at].figures.own(), at);
    });

    v1::Derived derived;
    for (const TapFindings& each : taps_) *derived.mutable_trace()->add_nodes() = Describe(each);
    derived.mutable_trace()->mutable_suspects()->Assign(suspects.begin(), suspects.end());
    const TapFindings& first = taps_[suspects[0]];
    for (v1::ValueRange& range : ListRanges(first))
      *derived.mutable_trace()->add_ranges() = std::move(range);
    *derived.add_losses() = Blame(first);
    return derived;
  }

 private:
  using TapVisitor = std::function<void(TapFindings&, Scope&)>;

  Data WalkTaps(const TapVisitor& visit, const Walker::Observer& first = {}) {
    return Walker(loaded_.model, context_.reference,
                  [&](const Step& step, Scope& scope) {
                    if (first) first(step, scope);
                    for (const std::string_view name : step.exposed) {
                      if (const auto found = index_of_.find(name); found != index_of_.end())
                        visit(taps_[found->second], scope);
                    }
                    return true;
                  })
        .Rehearse(loaded_.inputs)
        .outputs;
  }

  void FindExactValues() {
    RangeChecker checker(precision_);
    std::map<const onnx::NodeProto*, RangeRisk> risks;
    const auto keep = [&](TapFindings& each, Scope& scope) {
      each.exact = scope.Find(each.tap.tensor).value();
      for (const int index : each.tap.nodes) {
        const auto risk = risks.find(&graph_.node(index));
        if (risk != risks.end() && !each.risk) each.risk.emplace(index, risk->second);
      }
    };
    WalkTaps(keep, [&](const Step& step, Scope& scope) {
      if (auto risk = checker.Check(step, scope)) risks.emplace(step.node, *std::move(risk));
      return true;
    });
  }

  Expected<> FindOwnErrors() {
    WalkTaps([&](TapFindings& each, Scope& scope) {
      const Datum local = scope.Find(each.tap.tensor);
      if (local.value().count() != each.exact.count() ||
          !ReplaceValue(each.tap.tensor, each.given, scope))
        return;
      const std::vector<double> given = Numbers(each.given);
      // What was not finite before this layer is not its error.
      for (const auto [got, want] : std::views::zip(given, Numbers(local.value())))
        each.own_error.push_back(std::isfinite(want) ? static_cast<float>(got - want) : 0);
      each.figures.set_own(NormOfError(each.exact, [&](size_t at) { return each.own_error[at]; }));
      each.figures.set_accumulated(
          NormOfError(each.exact, [&](size_t at) { return given[at] - each.exact.At(at); }));
    });
    for (const TapFindings& each : taps_) {
      if (each.own_error.empty())
        return Invalid("the toolchain gave '{}' another shape", each.tap.tensor);
    }
    return {};
  }

  Expected<> FindEffect(TapFindings& suspect) {
    const Data outputs = WalkTaps([&](TapFindings& each, Scope& scope) {
      if (&each != &suspect) return;
      const auto spoilt = [&](size_t at) { return each.exact.At(at) + each.own_error[at]; };
      ReplaceValue(each.tap.tensor, MakeTensor(each.exact.type, each.exact.shape, spoilt), scope);
    });
    const Expected<v1::Result> judged =
        JudgeComputed(loaded_.trial, outputs, precision_, context_.blobs);
    if (!judged && judged.error().kind != Error::Kind::kInvalid) TRY(judged);
    // Without a figure, it has changed a shape or kept a node from running.
    const double otherwise = judged && Works(judged->verdict()) ? 0 : 1;
    suspect.figures.set_effect(judged ? RelativeErrorOf(*judged).value_or(otherwise) : otherwise);
    return {};
  }

  /// A tool may make a NaN of an infinity that the reference takes well. The overflow is to blame.
  void PassNansBack() {
    for (TapFindings& each : taps_ | std::views::reverse) {
      if (!std::isinf(each.figures.effect())) continue;
      for (const uint32_t at : Describe(each).sources()) {
        v1::NodeError& source = taps_[at].figures;
        if (std::isinf(source.accumulated())) source.set_effect(INFINITY);
      }
    }
  }

  static int ChiefOf(const TapFindings& each) {
    return each.risk ? each.risk->first : each.tap.chief;
  }

  v1::NodeError Describe(const TapFindings& each) const {
    v1::NodeError described = each.figures;
    described.set_name(ValidUtf8(graph_.node(ChiefOf(each)).name()));
    described.set_op(ValidUtf8(graph_.node(ChiefOf(each)).op_type()));
    described.set_path(std::to_string(ChiefOf(each)));
    described.set_tensor(ValidUtf8(each.tap.tensor));
    for (const int index : each.tap.nodes) {
      v1::SpannedNode& node = *described.add_span();
      node.set_path(std::to_string(index));
      node.set_tensor(ValidUtf8(graph_.node(index).output(0)));
      for (const std::string_view name : Reads(graph_.node(index))) {
        const auto source = index_of_.find(name);
        if (source != index_of_.end() &&
            !std::ranges::contains(described.sources(), source->second))
          described.add_sources(source->second);
      }
    }
    return described;
  }

  v1::PrecisionLoss Blame(const TapFindings& first) const {
    const v1::NodeError described = Describe(first);
    const std::vector<int> order = RunOrder(graph_);
    v1::PrecisionLoss loss;
    loss.set_kind(first.risk ? v1::PrecisionLoss::KIND_RANGE : v1::PrecisionLoss::KIND_TRACED);
    loss.set_position(std::ranges::find(order, ChiefOf(first)) - order.begin());
    loss.mutable_node()->set_name(described.name());
    loss.mutable_node()->set_op(described.op());
    loss.mutable_node()->set_path(described.path());
    const std::string harm =
        std::format("its own error of {} alone gives the outputs an error of {}",
                    FormatShare(described.own()), FormatShare(described.effect()));
    const std::string cause =
        first.risk ? first.risk->second.cause : DescribeUnevenness(first.exact, precision_);
    const std::string what = cause.empty() ? "loses most on the toolchain" : cause;
    const bool has_figures = std::isfinite(described.own());
    loss.set_cause(Printable(has_figures ? std::format("{}; {}", what, harm) : what));
    return loss;
  }

  std::vector<v1::ValueRange> ListRanges(const TapFindings& first) const {
    std::vector<v1::ValueRange> ranges;
    const onnx::NodeProto& chief = graph_.node(ChiefOf(first));
    if (StandardOp(chief) == "Concat") {
      for (const auto& [name, datum] :
           loaded_.Tap({std::from_range, chief.input()}, context_.reference)) {
        if (!datum.missing && datum.value().count() > 0)
          ranges.push_back(RangeWithLabel(name, Numbers(datum.value())));
      }
      return {std::from_range, ranges | std::views::take(kMostRangesShown)};
    }
    // Of many channels, neighbours share a range.
    const std::vector<std::pair<double, double>> channels = RangesOfChannels(first.exact);
    const size_t width = (channels.size() + kMostRangesShown - 1) / kMostRangesShown;
    for (size_t begin = 0; begin < channels.size(); begin += width) {
      const auto some =
          std::span(channels).subspan(begin, std::min(width, channels.size() - begin));
      const std::string label =
          some.size() == 1 ? std::format("channel {}", begin)
                           : std::format("channels {} to {}", begin, begin + some.size() - 1);
      ranges.push_back(
          RangeWithLabel(label, std::array{std::ranges::min(some | std::views::keys),
                                           std::ranges::max(some | std::views::values)}));
    }
    return ranges;
  }

  const LoadedTrial& loaded_;
  const onnx::GraphProto& graph_;
  const v1::Precision precision_;
  const DeriveContext& context_;
  std::vector<TapFindings> taps_;
  /// By the tensor's name.
  std::map<std::string, size_t, std::less<>> index_of_;
};

}  // namespace

Expected<v1::Derived> TraceErrors(const LoadedTrial& whole_model, const v1::Tracing& tracing,
                                  const DeriveContext& context) {
  return ErrorTracer(whole_model, tracing.precision(), context).Run(tracing);
}

}  // namespace opgrid
