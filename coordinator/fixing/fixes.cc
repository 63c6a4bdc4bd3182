// Runs the search in fix_search.cc, verifies what it ends with, and decides what that may be
// called.

#include "coordinator/fixing/fixes.h"

#include <algorithm>
#include <optional>
#include <set>

#include "coordinator/fixing/bundle_plan.h"
#include "coordinator/fixing/fix_search.h"
#include "coordinator/fixing/trimming.h"
#include "coordinator/followups/fallback_costs.h"
#include "coordinator/followups/questions.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr uint32_t kSeeds = 3;

/// For a cure that makes the model much larger or slower. Empty otherwise.
std::string DescribeGrowth(const Revision& before, const Revision& after) {
  constexpr double kNotableRatio = 1.5;
  std::vector<std::string> growths;
  const auto note = [&](std::string_view what, uint64_t from, uint64_t to) {
    const double ratio = static_cast<double>(to) / static_cast<double>(std::max<uint64_t>(from, 1));
    if (from > 0 && ratio >= kNotableRatio)
      growths.push_back(std::format("{:.1f} times the {}", ratio, what));
  };
  note("nodes", CountLiveNodes(before), CountLiveNodes(after));
  note("arithmetic", CountAllOperations(before), CountAllOperations(after));
  return growths.empty() ? "" : "the changed model has " + Join(growths, " and ");
}

/// For rewrites that took nodes off the CPU, to no gain. Empty if there were none.
std::string DescribeDropped(const Revision& searched, const Revision& kept) {
  if (kept.whole.verdict() != v1::VERDICT_FALLBACK) return "";
  const auto key = [](const KeptStep& step) { return step.applied.step().SerializeAsString(); };
  std::set<std::string> dropped;
  for (const KeptStep& step : searched.steps) {
    if (step.cause.verdict() != v1::VERDICT_FALLBACK || step.applied.nodes().empty() ||
        step.follows || std::ranges::contains(kept.steps, key(step), key)) {
      continue;
    }
    dropped.insert(
        std::format("{} on {}", step.applied.step().rewrite(), step.applied.nodes(0).op()));
  }
  if (dropped.empty()) return "";
  return std::format(
      "left out {}: the model would have more partitions, or no less would cross "
      "between the NPU and the CPU",
      Join(dropped));
}

class Fixer {
 public:
  Fixer(const v1::Model& model, const v1::Column& column, const FollowUpContext& run)
      : run_(run), model_(model), context_(column, run) {
    fix_.set_model(model.name());
    fix_.set_toolchain(column.toolchain());
  }

  const std::string& activity() const { return context_.activity(); }

  /// Call it once.
  Eventually<v1::Fix> Run() {
    if (const Eventually<> outcome = Search(); !outcome) {
      const std::string given_up = run_.answers.WhyGivenUp();
      if (IsNotYet(outcome) && given_up.empty()) return NotYet();
      fix_.clear_rewritten();
      End(v1::FIX_STATE_INCOMPLETE, given_up.empty() ? outcome.error().failure->message : given_up);
      if (!given_up.empty() && search_) TRY(KeepProgress());
    }
    fix_.set_jobs(context_.jobs());
    return std::move(fix_);
  }

 private:
  Eventually<> Search() {
    const Revision original = TRY(context_.Open(model_));
    *fix_.mutable_before() = original.whole;
    if (TRY(context_.IsCured(original))) {
      End(v1::FIX_STATE_NOT_NEEDED, "");
      TRY(Offer(original));
      return AddBundle(original, original);
    }
    const Revision first = TRY(ChangeVersion(original));
    const Eventually<> searched = search_.emplace(context_, first).Run();
    if (IsNotYet(searched) || !context_.is_out_of_budget()) TRY(searched);
    if (const std::string& defect = search_->current().model().defect(); !defect.empty()) {
      return Failed("the file is not valid ONNX, or cannot run on these inputs: {}", defect);
    }
    context_.EnforceBudget(false);
    context_.NoteActivity("to do with fewer changes");
    const Revision last =
        TRY(WidenScalars(TRY(DropNeedlessSteps(context_, first, search_->current()))));
    ListChanges(last);
    if (const std::string dropped = DescribeDropped(search_->current(), last); !dropped.empty())
      fix_.add_notes(dropped);
    if (const std::string growth = DescribeGrowth(original, last); !growth.empty())
      fix_.add_notes(growth);

    if (TRY(context_.IsCured(last))) {
      End(v1::FIX_STATE_FIXED, "");
    } else {
      const std::vector<v1::Remainder> remainders = TRY(search_->ListRemainders(last));
      fix_.mutable_remaining()->Assign(remainders.begin(), remainders.end());
      fix_.set_out_of_budget(context_.is_out_of_budget());
      EndShort(last.whole, "the whole model");
    }
    if (!fix_.changes().empty()) {
      context_.NoteActivity("other inputs on the changed model");
      TRY(Offer(last));
      TRY(Verify(last));
    }
    return AddBundle(original, last);
  }

  /// A toolchain that refuses the opset or the IR version says nothing about the operators.
  Eventually<Revision> ChangeVersion(const Revision& original) {
    if (original.whole.refused_for() != v1::REFUSED_FOR_VERSION) return original;
    context_.ConvertVersions();
    Revised converted = TRY(context_.Revise(model_.trial(), {}));
    if (converted) return *std::move(converted);
    fix_.add_notes("it cannot be converted to a version that the toolchain takes: " +
                   converted.error());
    return original;
  }

  /// An adapter that had to change an input's shape has warned, and has not tested the file itself.
  Eventually<Revision> WidenScalars(const Revision& revision) {
    v1::RewriteStep step;
    step.set_rewrite("widen-scalars");
    const v1::Result& whole = revision.whole;
    if (whole.warnings().empty() || !Works(whole.verdict()) ||
        !context_.IsAllowed(*FindRewrite(step.rewrite()))) {
      return revision;
    }
    Revised widened = TRY(context_.Extend(revision, step, whole));
    if (!widened) return revision;
    TRY(context_.Judge(*widened));
    const bool helps =
        Works(widened->whole.verdict()) && widened->whole.warnings_size() < whole.warnings_size();
    return helps ? *widened : revision;
  }

  void ListChanges(const Revision& revision) {
    fix_.clear_changes();
    if (fix_.before().refused_for() == v1::REFUSED_FOR_VERSION &&
        revision.whole.refused_for() != v1::REFUSED_FOR_VERSION) {
      v1::Change& change = *fix_.add_changes();
      change.set_rewrite("convert-version");
      change.set_description("converted to an opset and an IR version that the toolchain takes");
      *change.mutable_cause() = fix_.before();
    }
    for (const KeptStep& kept : revision.steps) *fix_.add_changes() = DescribeStep(kept);
  }

  /// Each of its steps has been held to the outputs before it, on the reference.
  Expected<> KeepProgress() {
    if (!context_.activity().empty()) {
      fix_.set_reason(std::format("{} while fix tried {}", fix_.reason(), context_.activity()));
    }
    ListChanges(search_->current());
    return fix_.changes().empty() ? Expected<>() : Offer(search_->current());
  }

  static const std::string& TrialToOffer(const Revision& revision) {
    return revision.trial.empty() ? revision.model().trial() : revision.trial;
  }

  Expected<> Offer(const Revision& revision) {
    const auto trial = TRY(run_.blobs.ReadMessage<v1::Trial>(TrialToOffer(revision)));
    fix_.mutable_rewritten()->set_digest(trial.model());
    *fix_.mutable_rewritten()->mutable_external_files() = trial.external_files();
    return {};
  }

  Eventually<> AddBundle(const Revision& original, const Revision& last) {
    // Without a drop-in, the user should hear whether a bundle would work.
    const bool is_wanted = context_.request().bundle() ||
                           (IsFinding(last.whole.verdict()) && !context_.is_out_of_budget());
    if (!is_wanted || !run_.answers.AbilitiesOf(fix_.toolchain()).makes_bundles()) return {};
    context_.EnforceBudget(true);
    *fix_.mutable_bundle() = TRY(PlanBundle(context_, original, last, fix_));
    return {};
  }

  /// Holds the rewritten model to the outputs of the original, on each seed: on the reference and,
  /// if it works, on the toolchain.
  Eventually<> Verify(const Revision& last) {
    std::vector<Eventually<v1::Derived>> answers;
    const auto trial = TRY(run_.blobs.ReadMessage<v1::Trial>(model_.trial()));
    const uint32_t seeds = trial.sample_name().empty() ? kSeeds : 1;
    for (uint32_t seed = 0; seed < seeds; ++seed) {
      v1::Derivation request;
      request.set_trial(model_.trial());
      request.mutable_reseeding()->set_rewritten(TrialToOffer(last));
      request.mutable_reseeding()->set_seed(seed);
      *request.mutable_reseeding()->mutable_options() = run_.submission.input_options();
      answers.push_back(DeriveOrFail(request, run_));
    }
    std::string doubt;
    std::vector<Eventually<v1::Result>> results;
    for (const Eventually<v1::Derived>& answer : answers) {
      const v1::Derived derived = TRY(answer);
      if (!derived.has_trial()) {
        return Failed("the rewritten model failed its verification: {}", derived.obstacle());
      }
      const auto found = TRY(run_.blobs.ReadMessage<v1::Rewritten>(derived.rewritten()));
      if (doubt.empty()) doubt = found.doubt();
      if (Works(last.whole.verdict()))
        results.push_back(context_.Judge(last.model(), derived.trial()));
    }
    if (results.empty()) results.emplace_back(last.whole);
    for (const Eventually<v1::Result>& result : results) *fix_.add_after() = TRY(result);
    TRY(AddFallbackCosts(last.model(), *fix_.mutable_after(0), run_));

    for (int seed = 0; seed < fix_.after_size() && fix_.state() == v1::FIX_STATE_FIXED; ++seed) {
      if (context_.IsGood(fix_.after(seed))) continue;
      *fix_.add_remaining()->mutable_result() = fix_.after(seed);
      EndShort(fix_.after(seed), std::format("on input seed {} of {}, the model", seed + 1, seeds));
    }
    if (doubt.empty()) return {};
    doubt = "the reference cannot confirm that it computes the same: the output " + doubt;
    fix_.state() == v1::FIX_STATE_FIXED ? End(v1::FIX_STATE_INCOMPLETE, doubt)
                                        : fix_.add_notes(doubt);
    return {};
  }

  void EndShort(const v1::Result& result, std::string_view subject) {
    if (result.verdict() == v1::VERDICT_INCONCLUSIVE) {
      return End(v1::FIX_STATE_INCOMPLETE, std::format("{} cannot be judged", subject));
    }
    End(fix_.changes().empty() ? v1::FIX_STATE_NOT_FIXED : v1::FIX_STATE_PARTLY_FIXED,
        context_.IsGood(result)
            ? "it works on the tested inputs, but a node is wrong alone"
            : std::format("{} still has the verdict {}", subject, WordFor(result.verdict())));
  }

  void End(v1::FixState state, std::string_view reason) {
    fix_.set_state(state);
    fix_.set_reason(ValidUtf8(reason));
  }

  const FollowUpContext& run_;
  const v1::Model& model_;
  FixContext context_;
  std::optional<FixSearch> search_;
  v1::Fix fix_;
};

}  // namespace

Eventually<> FixModels(ColumnDraft& draft, const FollowUpContext& context) {
  if (!context.submission.has_fix()) return {};
  Eventually<> all;
  for (const v1::Model& model : context.plan.models()) {
    if (model.trial().empty()) continue;
    Fixer fixer(model, draft.column, context);
    const Eventually<v1::Fix> fix = fixer.Run();
    if (IsNotYet(fix)) {
      draft.NoteWaitFor(fixer.activity().empty()
                            ? model.name()
                            : std::format("{} (trying {})", model.name(), fixer.activity()));
    }
    if (fix) draft.fixes.push_back(*fix);
    Gather(all, fix);
  }
  return all;
}

}  // namespace opgrid
