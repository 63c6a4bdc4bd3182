// Runs the search in fix_search.cc, verifies what it ends with, and decides what that may be
// called.

#include "coordinator/fixing/fixes.h"

#include <algorithm>

#include "coordinator/fixing/fix_search.h"
#include "coordinator/fixing/trimming.h"
#include "coordinator/followups/questions.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr uint32_t kSeeds = 3;

v1::Change DescribeStep(const KeptStep& kept) {
  v1::Change change;
  change.set_rewrite(kept.applied.step().rewrite());
  const auto entry = std::ranges::find(kRewriteCatalog, change.rewrite(), &RewriteEntry::name);
  if (entry != kRewriteCatalog.end()) change.set_description(entry->summary);
  for (const v1::Node& node : kept.applied.nodes()) {
    change.add_ops(node.op());
    change.add_nodes(node.name());
  }
  *change.mutable_cause() = kept.cause;
  *change.mutable_narrowings() = kept.applied.narrowings();
  return change;
}

class Fixer {
 public:
  Fixer(const v1::Model& model, const std::string& toolchain, const FollowUpContext& run)
      : run_(run), model_(model), context_(toolchain, run) {
    fix_.set_model(model.name());
    fix_.set_toolchain(toolchain);
  }

  Eventually<v1::Fix> Run() && {
    if (const Eventually<> outcome = Search(); !outcome) {
      if (IsNotYet(outcome)) return NotYet();
      fix_.clear_rewritten();
      End(v1::FIX_STATE_INCOMPLETE, outcome.error().failure->message);
    }
    fix_.set_jobs(context_.jobs());
    return std::move(fix_);
  }

 private:
  Eventually<> Search() {
    Revision first = TRY(context_.Open(model_));
    *fix_.mutable_before() = first.whole;
    if (TRY(context_.IsCured(first))) {
      End(v1::FIX_STATE_NOT_NEEDED, "");
      return Offer(first);
    }
    if (!model_.defect().empty()) {
      return Failed("the file is not valid ONNX, or cannot run on these inputs: {}",
                    model_.defect());
    }
    if (first.whole.refused_for() == v1::REFUSED_FOR_VERSION) TRY(ChangeVersion(first));

    FixSearch search(context_, first);
    const Eventually<> searched = search.Run();
    if (IsNotYet(searched) || !context_.is_out_of_budget()) TRY(searched);
    context_.EndSearch();
    const Revision last = TRY(DropNeedlessSteps(context_, first, search.current()));
    for (const KeptStep& kept : last.steps) *fix_.add_changes() = DescribeStep(kept);

    if (TRY(context_.IsCured(last))) {
      End(v1::FIX_STATE_FIXED, "");
    } else {
      const std::vector<v1::Remainder> remainders = TRY(search.ListRemainders(last));
      fix_.mutable_remaining()->Assign(remainders.begin(), remainders.end());
      fix_.set_out_of_budget(context_.is_out_of_budget());
      EndShort(last.whole, "the whole model");
    }
    if (fix_.changes().empty()) return {};
    TRY(Offer(last));
    return Verify(last);
  }

  /// A toolchain that refuses the opset or the IR version says nothing about the operators.
  Eventually<> ChangeVersion(Revision& revision) {
    const v1::Abilities abilities = run_.answers.AbilitiesOf(fix_.toolchain());
    const v1::Derived derived =
        TRY(DeriveOrFail(RequestConversion(model_.trial(), abilities), run_));
    Revised converted(std::unexpect, derived.obstacle() + derived.missing_operator());
    if (derived.has_trial()) converted = TRY(context_.Revise(derived.trial(), {}));
    if (!converted) {
      fix_.add_notes("it cannot be converted to a version that the toolchain takes: " +
                     converted.error());
    } else if (converted->whole.refused_for() != v1::REFUSED_FOR_VERSION) {
      v1::Change& change = *fix_.add_changes();
      change.set_rewrite("convert-version");
      change.set_description("converted to an opset and an IR version that the toolchain takes");
      *change.mutable_cause() = revision.whole;
      revision = *std::move(converted);
    }
    return {};
  }

  Eventually<> Offer(const Revision& revision) {
    const auto trial = TRY(run_.blobs.ReadMessage<v1::Trial>(revision.model().trial()));
    fix_.mutable_rewritten()->set_digest(trial.model());
    *fix_.mutable_rewritten()->mutable_external_files() = trial.external_files();
    return {};
  }

  /// Holds the rewritten model to the outputs of the original, on each seed: on the reference and,
  /// if it works, on the toolchain.
  Eventually<> Verify(const Revision& last) {
    std::vector<Eventually<v1::Derived>> answers;
    for (uint32_t seed = 0; seed < kSeeds; ++seed) {
      v1::Derivation request;
      request.set_trial(model_.trial());
      request.mutable_reseeding()->set_rewritten(last.model().trial());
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

    for (int seed = 0; seed < fix_.after_size() && fix_.state() == v1::FIX_STATE_FIXED; ++seed) {
      if (context_.IsGood(fix_.after(seed))) continue;
      *fix_.add_remaining()->mutable_result() = fix_.after(seed);
      EndShort(fix_.after(seed),
               std::format("on input seed {} of {}, the model", seed + 1, kSeeds));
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
  v1::Fix fix_;
};

}  // namespace

Eventually<> FixModels(ColumnDraft& draft, const FollowUpContext& context) {
  if (!context.submission.has_fix()) return {};
  Eventually<> all;
  for (const v1::Model& model : context.plan.models()) {
    if (model.trial().empty()) continue;
    const Eventually<v1::Fix> fix = Fixer(model, draft.column.toolchain(), context).Run();
    if (fix) draft.fixes.push_back(*fix);
    Gather(all, fix);
  }
  return all;
}

}  // namespace opgrid
