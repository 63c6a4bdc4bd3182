#include "graph/deriving/precision_losses.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "graph/core/order.h"
#include "graph/deriving/ranges.h"
#include "graph/deriving/rounding_grid.h"
#include "graph/deriving/substitution.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Loss = v1::PrecisionLoss;

/// Each costs a walk on the reference, or a job.
constexpr size_t kMostSimulated = 6;
constexpr size_t kMostInside = 3;

/// Whether a loss that shows as `simulated` on the reference can be what the toolchain shows.
bool CouldGive(v1::Damage simulated, v1::Damage seen, v1::Precision precision) {
  // What becomes of an infinity differs from tool to tool: RKNN's root of one is a NaN.
  if (seen == v1::DAMAGE_NOT_FINITE && precision == v1::PRECISION_FLOAT16) return true;
  if (seen == simulated || seen == v1::DAMAGE_UNSPECIFIED) return true;
  // A squeeze covers its whole part, so it would have been seen before any damage inside that.
  return !IsUnlikeRounding(seen) && seen != v1::DAMAGE_NOT_FINITE &&
         simulated != v1::DAMAGE_SQUEEZED;
}

class LossFinder {
 public:
  LossFinder(const LoadedTrial& loaded, v1::Precision precision, const v1::Result& seen,
             const DeriveContext& context)
      : loaded_(loaded),
        precision_(precision),
        seen_(seen),
        context_(context),
        order_(RunOrder(loaded.model.proto.graph())) {}

  Expected<std::vector<Loss>> Run() {
    std::vector<Loss> losses;
    size_t simulated = 0;
    for (const auto& [position, risk] : ListRisks()) {
      if (risk.is_inside) {
        if (losses.size() < kMostInside)
          losses.push_back(At(position, Loss::KIND_INSIDE, risk.cause));
      } else if (loaded_.trial.whole_model() && simulated++ < kMostSimulated &&
                 TRY(RuinsTheModel(position))) {
        return std::vector{At(position, Loss::KIND_RANGE, risk.cause)};
      }
    }
    if (loaded_.trial.whole_model()) losses.append_range(FindGreatestRounding());
    return losses;
  }

 private:
  using StepVisitor = std::function<void(uint32_t position, const Step&, Scope&)>;

  Walker WalkerFor(StepVisitor visit) const {
    return {loaded_.model, context_.reference,
            [visit = std::move(visit), position = 0U](const Step& step, Scope& scope) mutable {
              visit(position++, step, scope);
              return true;
            }};
  }

  Loss At(uint32_t position, Loss::Kind kind, std::string_view cause) const {
    const onnx::NodeProto& node = loaded_.model.proto.graph().node(order_[position]);
    Loss loss;
    loss.set_kind(kind);
    loss.set_position(position);
    loss.mutable_node()->set_path(std::to_string(order_[position]));
    loss.mutable_node()->set_name(ValidUtf8(node.name()));
    loss.mutable_node()->set_op(ValidUtf8(node.op_type()));
    loss.set_cause(Printable(cause));
    return loss;
  }

  std::vector<std::pair<uint32_t, RangeRisk>> ListRisks() const {
    std::vector<std::pair<uint32_t, RangeRisk>> risks;
    RangeChecker checker(precision_);
    WalkerFor([&](uint32_t position, const Step& step, Scope& scope) {
      if (auto risk = checker.Check(step, scope)) risks.emplace_back(position, *std::move(risk));
    }).Rehearse(loaded_.inputs);
    std::ranges::stable_sort(risks, {}, [](const auto& each) { return each.second.rank; });
    return risks;
  }

  /// Whether the model goes wrong as it did on the toolchain when only this node loses its range.
  Expected<bool> RuinsTheModel(uint32_t wanted) const {
    const bool saturates = seen_.wrong_part().damage() != v1::DAMAGE_NOT_FINITE;
    const Data outputs = WalkerFor([&](uint32_t position, const Step& step, Scope& scope) {
                           if (position != wanted) return;
                           Datum fitted = scope.Find(step.exposed[0]);
                           fitted.operand.value =
                               FitIntoRange(fitted.value(), precision_, saturates);
                           scope.Set(step.exposed[0], std::move(fitted));
                         })
                             .Rehearse(loaded_.inputs)
                             .outputs;

    const auto judged = JudgeComputed(loaded_.trial, outputs, precision_, context_.blobs);
    // Other values may lead the model to a node that it cannot run.
    if (!judged && judged.error().kind == Error::Kind::kInvalid) return false;
    const v1::Result simulated = TRY(judged);
    if (simulated.verdict() != v1::VERDICT_MISMATCH ||
        !CouldGive(simulated.wrong_part().damage(), seen_.wrong_part().damage(), precision_))
      return false;
    // An error of 100% is all that any larger one says.
    constexpr double kLeastShare = 0.25;
    return RelativeErrorOf(simulated).value_or(1) >=
           kLeastShare * std::min(RelativeErrorOf(seen_).value_or(1), 1.0);
  }

  /// Evenly spread elements, so that two walks can be compared without keeping their tensors.
  static std::vector<double> SampleOf(const Datum& datum) {
    constexpr size_t kSampleSize = 512;
    std::vector<double> sample;
    if (datum.missing || datum.operand.constant || !datum.value().IsFloat()) return sample;
    // An odd stride does not keep to one channel.
    const size_t stride = (datum.value().count() / kSampleSize) | 1;
    for (size_t at = 0; at < datum.value().count(); at += stride) {
      sample.push_back(static_cast<double>(datum.value().At(at)));
    }
    return sample;
  }

  static double ErrorBetween(const std::vector<double>& exact, const std::vector<double>& rounded) {
    double errors = 0;
    double values = 0;
    for (const auto [want, got] : std::views::zip(exact, rounded)) {
      if (!std::isfinite(want)) continue;
      errors += (got - want) * (got - want);
      values += want * want;
    }
    if (errors == 0) return 0;
    return errors < values ? std::sqrt(errors / values) : 1;
  }

  /// With every node's outputs rounded: the node whose error is farthest above its inputs'.
  std::vector<Loss> FindGreatestRounding() const {
    std::vector<std::vector<double>> exact;
    WalkerFor([&](uint32_t /*position*/, const Step& step, Scope& scope) {
      exact.push_back(step.exposed.empty() ? std::vector<double>()
                                           : SampleOf(scope.Find(step.exposed[0])));
    }).Rehearse(loaded_.inputs);

    std::map<std::string_view, double> errors;
    std::vector<Loss> greatest;
    double greatest_growth = 0;
    WalkerFor([&](uint32_t position, const Step& step, Scope& scope) {
      double before = 0;
      for (const std::string_view name : step.reads) before = std::max(before, errors[name]);
      const double after =
          exact[position].empty()
              ? before
              : ErrorBetween(exact[position], SampleOf(scope.Find(step.exposed[0])));
      for (const std::string_view name : step.exposed) errors[name] = after;
      if (after - before <= greatest_growth) return;
      greatest_growth = after - before;
      greatest = {At(
          position, Loss::KIND_ROUNDING,
          std::format(
              "loses most when the reference is rounded to {}: the error grows from {} to {} there",
              WordFor(precision_), FormatShare(before), FormatShare(after)))};
    }).Disturbed(loaded_.inputs, std::bind_back(RoundActivation, precision_));
    return greatest;
  }

  const LoadedTrial& loaded_;
  const v1::Precision precision_;
  const v1::Result& seen_;
  const DeriveContext& context_;
  /// The index of the node at each position.
  const std::vector<int> order_;
};

}  // namespace

Expected<std::vector<v1::PrecisionLoss>> FindPrecisionLosses(const LoadedTrial& loaded,
                                                             v1::Precision precision,
                                                             const v1::Result& seen,
                                                             const DeriveContext& context) {
  return LossFinder(loaded, precision, seen, context).Run();
}

}  // namespace opgrid
