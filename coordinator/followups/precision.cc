// A case asks whether the toolchain is right, so rounding that explains a difference clears it. A
// whole model asks whether it works, and then it does not matter who is to blame.

#include <format>
#include <optional>

#include "coordinator/followups/error_tracing.h"
#include "coordinator/followups/questions.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/base/units.h"
#include "shared/results/nodes.h"
#include "shared/results/samples.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Loss = v1::PrecisionLoss;

/// An empty answer if the result is not one that rounding could explain.
Eventually<v1::Derived> AskAboutRounding(Cell& cell, bool find_losses,
                                         const FollowUpContext& context) {
  v1::Result& result = cell.result;
  const v1::Precision precision = context.answers.AbilitiesOf(cell.toolchain).precision();
  if (result.verdict() != v1::VERDICT_MISMATCH || result.outputs().empty() || result.flaky() ||
      precision <= v1::PRECISION_FLOAT32) {
    return v1::Derived();
  }
  v1::Derivation request;
  request.set_trial(cell.trial);
  request.mutable_rounding()->set_precision(precision);
  request.mutable_rounding()->set_find_losses(find_losses);
  request.mutable_rounding()->set_between_nodes(cell.single_case != nullptr &&
                                                cell.single_case->survey().is_pattern());
  *request.mutable_rounding()->mutable_outputs() = result.outputs();
  v1::Derived derived = TRY(context.answers.Derive(request));
  if (derived.has_failure()) Overrule(result, v1::VERDICT_ERROR, derived.failure());
  WarnIfUnanswered(result, derived, "whether rounding explains it");
  return derived;
}

bool IsExplained(const v1::Derived& derived) {
  return derived.has_judged() && !IsFinding(derived.judged().verdict());
}

std::string SayItIsRounding(const Cell& cell, const FollowUpContext& context) {
  return std::format("rounding to {} explains the difference",
                     WordFor(context.answers.AbilitiesOf(cell.toolchain).precision()));
}

void BlamePrecision(v1::Result& result, const Loss& loss) {
  const v1::OutlineNode& node = loss.node();
  result.set_due_to(v1::DUE_TO_PRECISION);
  Overrule(result, v1::VERDICT_MISMATCH,
           std::format("{} '{}' {}", node.op(), NodeLabel(node.name(), node.path()), loss.cause()));
}

v1::Culprit& NameCulprit(v1::Result& result, const Loss& loss) {
  v1::Culprit& culprit = *result.mutable_culprit();
  culprit.add_ops(loss.node().op());
  culprit.add_nodes(loss.node().name());
  culprit.add_paths(loss.node().path());
  culprit.set_minimal(true);
  return culprit;
}

/// Whether the loss is the cause. The node runs alone too, on the model's real tensors.
Eventually<bool> TryLoss(Cell& cell, const Loss& loss, const FollowUpContext& context) {
  v1::Derivation request;
  request.set_trial(cell.trial);
  request.mutable_excerpt()->add_nodes(loss.position());
  request.mutable_excerpt()->set_about_values(true);
  const Attempt alone = TRY(TryDerived(cell.toolchain, request, context));
  const bool fails_alone = alone.result.verdict() == v1::VERDICT_MISMATCH;
  if (loss.kind() != Loss::KIND_RANGE && !fails_alone) return false;

  BlamePrecision(cell.result, loss);
  v1::Culprit& culprit = NameCulprit(cell.result, loss);
  if (fails_alone) {
    culprit.set_trial(alone.derived.trial());
    *culprit.mutable_result() = alone.result;
    culprit.mutable_result()->clear_cached();
  }
  return true;
}

Eventually<> JudgeCase(Cell& cell, const FollowUpContext& context) {
  const v1::Derived derived = TRY(AskAboutRounding(cell, true, context));
  const auto inside = std::ranges::find(derived.losses(), Loss::KIND_INSIDE, &Loss::kind);
  if (IsExplained(derived)) {
    Overrule(cell.result, v1::VERDICT_INCONCLUSIVE, SayItIsRounding(cell, context));
  } else if (inside != derived.losses().end()) {
    BlamePrecision(cell.result, *inside);
  }
  return {};
}

bool CanWiden(const Cell& cell, const FollowUpContext& context) {
  return !context.answers.AbilitiesOf(cell.toolchain).widening_option().empty();
}

/// A real quantiser loses more than the reference's rounding, whose ranges fit each sample.
Eventually<bool> WorksWith16Bits(const Cell& cell, const FollowUpContext& context) {
  if (!CanWiden(cell, context)) return false;
  v1::Derivation request;
  request.set_trial(cell.trial);
  request.mutable_survey();
  const v1::Derived derived = TRY(context.answers.Derive(request));
  WideNodes all;
  for (const v1::OutlineNode& node : derived.outline().nodes()) {
    if (!node.constant() && !node.outputs().empty()) all[node.path()] = node.outputs(0);
  }
  return !all.empty() && Works(TRY(RunWidened(cell, all, context)).verdict());
}

/// Gives the result its trace. Returns the loss that the trace shows, unless there is no trace.
Eventually<std::optional<Loss>> AddTrace(Cell& cell, const FollowUpContext& context) {
  if (context.submission.no_reduce() && !context.submission.has_fix()) return std::nullopt;
  const v1::Derived derived = TRY(AskForTrace(cell, context));
  if (!derived.has_trace()) {
    cell.result.add_warnings("opgrid could not trace the error: " + derived.obstacle());
    return std::nullopt;
  }
  *cell.result.mutable_trace() = derived.trace();
  return derived.losses(0);
}

/// A tool may fuse a node away, so that a range which ruins the reference does it no harm.
bool IsBorneOut(const Loss& loss, const v1::ErrorTrace& trace) {
  constexpr double kLeastOfGreatest = 0.25;
  return std::ranges::any_of(trace.nodes(), [&](const v1::NodeError& entry) {
    const double greatest = trace.nodes(static_cast<int>(trace.suspects(0))).effect();
    return entry.path() == loss.node().path() &&
           entry.effect() >= kLeastOfGreatest * std::min(greatest, 1.0);
  });
}

/// Names the first suspect of the trace, with what the toolchain does once that has 16 bits.
Eventually<> BlameTraced(Cell& cell, Loss loss, const FollowUpContext& context) {
  // A fix tries that in its own way.
  if (CanWiden(cell, context) && !context.submission.has_fix()) {
    const v1::ErrorTrace& trace = cell.result.trace();
    const v1::Result widened =
        TRY(RunWidened(cell, NodesAround(trace, trace.suspects(0)), context));
    if (const std::optional<double> error = RelativeErrorOf(widened)) {
      loss.set_cause(std::format("{}; with 16 bits around it, the toolchain's error is {}",
                                 loss.cause(), FormatShare(*error)));
    }
  }
  BlamePrecision(cell.result, loss);
  NameCulprit(cell.result, loss);
  return {};
}

/// An overflow that does the reference little harm may become a NaN on the toolchain, and spread.
Eventually<bool> TraceOverflow(Cell& cell, const FollowUpContext& context) {
  if (cell.result.wrong_part().damage() != v1::DAMAGE_NOT_FINITE ||
      context.answers.AbilitiesOf(cell.toolchain).precision() != v1::PRECISION_FLOAT16) {
    return false;
  }
  Cell traced = cell;
  const std::optional<Loss> loss = TRY(AddTrace(traced, context));
  if (!loss || loss->kind() != Loss::KIND_RANGE) return false;
  TRY(BlameTraced(traced, *loss, context));
  cell = std::move(traced);
  return true;
}

Eventually<> JudgeWholeModel(Cell& cell, const FollowUpContext& context) {
  const v1::Derived derived = TRY(AskAboutRounding(cell, true, context));
  const Loss* greatest = nullptr;
  for (const Loss& loss : derived.losses()) {
    if (loss.kind() == Loss::KIND_ROUNDING) {
      greatest = &loss;
      continue;
    }
    Cell blamed = cell;
    if (!TRY(TryLoss(blamed, loss, context))) continue;
    const std::optional<Loss> traced = TRY(AddTrace(blamed, context));
    if (traced && !IsBorneOut(loss, blamed.result.trace())) {
      *cell.result.mutable_trace() = blamed.result.trace();
      return BlameTraced(cell, *traced, context);
    }
    cell = std::move(blamed);
    return {};
  }
  v1::Result& result = cell.result;
  const v1::Damage damage = result.wrong_part().damage();
  if (!derived.has_judged() || IsUnlikeRounding(damage)) return {};
  if (!IsExplained(derived) && TRY(TraceOverflow(cell, context))) return {};

  const auto trial = TRY(context.blobs.ReadMessage<v1::Trial>(cell.trial));
  const bool is_on_any_data =
      damage == v1::DAMAGE_SQUEEZED || damage == v1::DAMAGE_DEAD || damage == v1::DAMAGE_NOT_FINITE;
  const bool is_noise = trial.generated_inputs() && trial.max_error() == 0;
  // On noise, 16 bits would also clear a fault of the tool's 8-bit kernels.
  if (!IsExplained(derived) && (is_noise || !TRY(WorksWith16Bits(cell, context)))) return {};
  if (is_noise && !is_on_any_data) {
    Overrule(result, v1::VERDICT_INCONCLUSIVE,
             SayItIsRounding(cell, context) +
                 ", but the inputs are only noise; give real samples with --samples PATH");
    return {};
  }
  if (const std::optional<Loss> traced = TRY(AddTrace(cell, context))) {
    TRY(BlameTraced(cell, *traced, context));
  } else if (greatest != nullptr) {
    BlamePrecision(result, *greatest);
    NameCulprit(result, *greatest);
  }
  result.set_due_to(v1::DUE_TO_PRECISION);
  Overrule(result, v1::VERDICT_MISMATCH,
           IsExplained(derived) ? SayItIsRounding(cell, context) : "it works with 16 bits");
  return {};
}

}  // namespace

Eventually<> FocusOnWorstSample(Cell& cell, const FollowUpContext& context) {
  if (cell.whole_model == nullptr || !IsFinding(cell.result.verdict())) return {};
  const auto trial = TRY(context.blobs.ReadMessage<v1::Trial>(cell.trial));
  if (trial.more_samples().empty() && !trial.has_measure()) return {};
  cell.trial = TRY(context.blobs.PutMessage(OnWorstSample(trial, cell.result)));
  return {};
}

Eventually<> ExcuseRounding(Cell& cell, const FollowUpContext& context) {
  if (IsExplained(TRY(AskAboutRounding(cell, false, context)))) {
    Overrule(cell.result, v1::VERDICT_INCONCLUSIVE, SayItIsRounding(cell, context));
  }
  return {};
}

Eventually<> JudgePrecision(Cell& cell, const FollowUpContext& context) {
  return cell.whole_model != nullptr ? JudgeWholeModel(cell, context) : JudgeCase(cell, context);
}

}  // namespace opgrid
