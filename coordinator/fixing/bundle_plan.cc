#include "coordinator/fixing/bundle_plan.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "coordinator/fixing/fix_search.h"
#include "coordinator/fixing/precision_options.h"
#include "coordinator/followups/fallback_costs.h"
#include "coordinator/followups/questions.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// A tool that has stopped at one rule may stop at another when that is off.
constexpr int kMostAdviceRounds = 4;
constexpr int kMostSplits = 8;
constexpr double kLeastShare = 0.5;

/// Returns whether the advice was new.
bool TakeAdvice(const ToolOptions& advice, ToolOptions& options) {
  bool is_new = false;
  for (const v1::ToolOption& advised : advice) {
    auto own = std::ranges::find(options, advised.name(), &v1::ToolOption::name);
    v1::ToolOption& option = own == options.end() ? *options.Add() : *own;
    option.set_name(advised.name());
    for (const std::string& word : advised.words().words()) {
      if (std::ranges::contains(option.words().words(), word)) continue;
      option.mutable_words()->add_words(word);
      is_new = true;
    }
  }
  return is_new;
}

class BundlePlanner {
 public:
  BundlePlanner(FixContext& fix, const Revision& original) : fix_(fix), original_(original) {}

  Eventually<v1::Bundle> Run(Revision last, const v1::Fix& drop_in) && {
    const bool has_drop_in =
        drop_in.state() == v1::FIX_STATE_FIXED || drop_in.state() == v1::FIX_STATE_NOT_NEEDED;
    bundle_.set_state(has_drop_in ? drop_in.state() : v1::FIX_STATE_FIXED);
    // Only the tested inputs would show a bundle to work, and other inputs have shown more.
    if (drop_in.state() == v1::FIX_STATE_INCOMPLETE ||
        std::ranges::any_of(drop_in.after(), [&](const v1::Result& after) {
          return Works(last.whole.verdict()) && !Works(after.verdict());
        })) {
      return End(drop_in.state(), drop_in.reason());
    }
    if (const Eventually<> planned = Plan(std::move(last), has_drop_in); !planned) {
      if (IsNotYet(planned) || !fix_.is_out_of_budget()) TRY(planned);
      bundle_.Clear();
      return End(v1::FIX_STATE_NOT_FIXED, planned.error().failure->message);
    }
    if (bundle_.parts().empty()) return End(v1::FIX_STATE_NOT_FIXED, why_no_parts_);
    const auto all = static_cast<double>(std::max<uint64_t>(CountAllOperations(original_), 1));
    bundle_.set_accelerated_share(std::max(0.0, 1 - static_cast<double>(cpu_operations_) / all));
    bundle_.set_widened_share(std::min(1.0, static_cast<double>(widened_operations_) / all));
    for (v1::BundlePart& part : *bundle_.mutable_parts()) {
      if (part.compiled()) part.mutable_result()->clear_kept();
    }
    if (const v1::Result* failed = TRY(RunOnBoard())) {
      return End(IsFinding(failed->verdict()) ? v1::FIX_STATE_NOT_FIXED : v1::FIX_STATE_INCOMPLETE,
                 std::format("on {0}, a part is {1}; fix it with -t {0}", fix_.request().board(),
                             WordFor(failed->verdict())));
    }
    if (bundle_.accelerated_share() < kLeastShare) {
      return End(v1::FIX_STATE_PARTLY_FIXED, "over half of its arithmetic is on the CPU");
    }
    const v1::BundlePart& first = bundle_.parts(0);
    if (fix_.wants_accelerator() && (bundle_.parts_size() > 1 || !fix_.IsGood(first.result()) ||
                                     (first.has_on_board() && !fix_.IsGood(first.on_board())))) {
      return End(v1::FIX_STATE_PARTLY_FIXED, "some of it is on the CPU");
    }
    return std::move(bundle_);
  }

 private:
  Eventually<> Plan(Revision last, bool has_drop_in) {
    if (fix_.request().approximate() && !has_drop_in) {
      fix_.AllowApproximations();
      last = TRY(Improve(last));
    }
    if (TRY(AddIfItWorks(last))) return {};
    std::set<std::string> on_cpu = TRY(Blame(last, last));
    for (int split = 0; split < kMostSplits && !on_cpu.empty(); ++split) {
      const v1::Bundle before = bundle_;
      const size_t blamed = on_cpu.size();
      TRY(TrySplit(last, on_cpu));
      if (on_cpu.size() == blamed) return {};
      bundle_ = before;
      cpu_operations_ = widened_operations_ = 0;
    }
    return {};
  }

  v1::Bundle End(v1::FixState state, std::string_view reason) {
    bundle_.set_state(state);
    bundle_.set_reason(reason);
    return std::move(bundle_);
  }

  /// The changes count only if the model then works.
  Eventually<Revision> Improve(const Revision& from) {
    FixSearch search(fix_, from);
    TRY(search.Run());
    if (!Works(search.current().whole.verdict())) return from;
    for (const KeptStep& kept : search.current().steps | std::views::drop(from.steps.size())) {
      *bundle_.add_changes() = DescribeStep(kept);
    }
    return search.current();
  }

  Expected<std::string> StoreWithOptions(const std::string& digest, const ToolOptions& options) {
    auto trial = TRY(fix_.run().blobs.ReadMessage<v1::Trial>(digest));
    *trial.mutable_options() = options;
    return fix_.run().blobs.PutMessage(trial);
  }

  Eventually<v1::Result> JudgeWith(const Revision& revision, const ToolOptions& options) {
    return fix_.Judge(revision.model(), TRY(StoreWithOptions(revision.trial, options)));
  }

  /// Returns the result of a part that does not work there, or null.
  Eventually<const v1::Result*> RunOnBoard() {
    const std::string& board = fix_.request().board();
    const v1::Result* failed = nullptr;
    for (v1::BundlePart& part : *bundle_.mutable_parts()) {
      if (board.empty() || !part.compiled()) continue;
      fix_.NoteActivity("the bundle on " + board);
      *part.mutable_on_board() =
          TRY(DecideCell({.toolchain = board,
                          .whole_model = &models_.at(part.trial()),
                          .trial = TRY(StoreWithOptions(part.trial(), part.options()))},
                         fix_.run()));
      if (!Works(part.on_board().verdict())) failed = &part.on_board();
    }
    return failed;
  }

  /// Leaves the options empty if none helps.
  Eventually<v1::Result> FindOptions(const Revision& revision, ToolOptions& options) {
    fix_.NoteActivity("the toolchain's options");
    v1::Result result = revision.whole;
    if (!IsFinding(result.verdict()) || result.refused_for() != v1::REFUSED_FOR_UNSPECIFIED)
      return result;
    for (int round = 0; round < kMostAdviceRounds && TakeAdvice(result.advice(), options);
         ++round) {
      result = TRY(JudgeWith(revision, options));
      if (Works(result.verdict())) return result;
    }
    const v1::Abilities abilities = fix_.run().answers.AbilitiesOf(fix_.toolchain());
    for (const v1::ToolOption& option : abilities.options_to_try()) {
      options.Clear();
      *options.Add() = option;
      result = TRY(JudgeWith(revision, options));
      if (Works(result.verdict())) return result;
    }
    options.Clear();
    return revision.whole;
  }

  /// `whole` is null unless the revision is a part of it. Leaves the options empty if none helps.
  Eventually<v1::Result> CurePrecision(const Revision& revision, const Revision* whole,
                                       ToolOptions& options) {
    if (TRY(LosesInLastConcat(fix_, revision))) return revision.whole;
    const auto judge = [&](const ToolOptions& tried) -> Eventually<v1::Result> {
      return JudgeByTask(
          TRY(fix_.JudgeBriefly(revision.model(), TRY(StoreWithOptions(revision.trial, tried)))),
          whole);
    };
    std::optional<PrecisionOptions> found = TRY(FindPrecisionOptions(fix_, revision, judge));
    if (!found) return revision.whole;
    options = std::move(found->options);
    widened_operations_ += found->widened_operations;
    return std::move(found->result);
  }

  /// A task measure is of the whole model's outputs, so a part is held to what it makes of those.
  Eventually<v1::Result> JudgeByTask(v1::Result part, const Revision* whole) {
    if (whole == nullptr || part.kept().empty() ||
        !TRY(fix_.run().blobs.ReadMessage<v1::Trial>(whole->model().trial())).has_measure()) {
      return part;
    }
    const v1::Derived derived = TRY(Substitute(part, *whole));
    if (!derived.has_judged() || Works(derived.judged().verdict()) == Works(part.verdict()))
      return part;
    part.set_verdict(derived.judged().verdict());
    part.set_message(derived.judged().message());
    if (!Works(part.verdict())) why_no_parts_ = "even in a split, " + part.message();
    part.set_due_to(part.verdict() == v1::VERDICT_MISMATCH ? v1::DUE_TO_PRECISION
                                                           : v1::DUE_TO_UNSPECIFIED);
    return part;
  }

  Eventually<bool> AddIfItWorks(Revision revision, const Revision* whole = nullptr) {
    v1::BundlePart part;
    revision.whole = TRY(JudgeByTask(revision.whole, whole));
    revision.whole = TRY(revision.whole.due_to() == v1::DUE_TO_PRECISION
                             ? CurePrecision(revision, whole, *part.mutable_options())
                             : FindOptions(revision, *part.mutable_options()));
    if (!Works(revision.whole.verdict())) return false;
    // The tested inputs may hide a node that is wrong alone.
    for (const FailingCase& failing : TRY(fix_.FindFailures(revision))) {
      if (failing.result.verdict() != v1::VERDICT_MISMATCH) continue;
      if (part.options().empty()) return false;
      Revision alone{
          .plan = revision.plan,
          .trial = failing.result.form().empty() ? failing.alone.trial() : failing.result.form()};
      if (IsFinding(TRY(JudgeWith(alone, part.options())).verdict())) return false;
    }
    models_[revision.trial] = revision.model();
    part.set_trial(revision.trial);
    part.set_compiled(true);
    part.set_nodes(CountLiveNodes(revision));
    *part.mutable_result() = revision.whole;
    *bundle_.add_parts() = std::move(part);
    cpu_operations_ += CountCpuOperations(revision.model(), revision.whole);
    return true;
  }

  /// The paths of the nodes of `revision` that are in the way. `furthest` is as far as rewrites
  /// got.
  Eventually<std::set<std::string>> Blame(const Revision& revision, const Revision& furthest) {
    std::set<std::string> paths;
    for (const FailingCase& failing : TRY(fix_.FindFailures(furthest))) {
      if (Works(failing.result.verdict())) continue;
      for (const v1::Node& node : revision.model().nodes()) {
        if (node.case_id() == failing.alone.id()) paths.insert(OuterPath(node.path()));
      }
    }
    if (!paths.empty() || revision.trial.empty() || !IsFinding(revision.whole.verdict()))
      return paths;
    const v1::Result reduced =
        revision.whole.has_culprit() ? revision.whole : TRY(fix_.FindCulprit(revision));
    // Nodes that fail only together are apart once the last is on the CPU.
    if (const int count = reduced.culprit().paths_size(); count > 0) {
      paths.insert(OuterPath(PathOfCulpritNode(reduced.culprit(), count - 1, revision.model())));
    }
    return paths;
  }

  /// Adds the parts, or else more nodes to `on_cpu`.
  Eventually<> TrySplit(const Revision& whole, std::set<std::string>& on_cpu) {
    fix_.NoteActivity("to split the model");
    std::map<std::string, uint64_t> operations;
    for (const auto& [path, count] : OperationsByNode(whole)) operations[OuterPath(path)] += count;
    v1::Derivation request;
    request.set_trial(whole.model().trial());
    request.mutable_splitting()->mutable_on_cpu()->Assign(on_cpu.begin(), on_cpu.end());
    for (const auto& [path, count] : operations) {
      v1::NodeWork& work = *request.mutable_splitting()->add_work();
      work.set_path(path);
      work.set_operations(count);
    }
    const v1::Parts parts = TRY(DeriveOrFail(request, fix_.run())).parts();
    *bundle_.mutable_narrowings() = parts.narrowings();
    const auto work_of = [&](const v1::Part& part) {
      uint64_t work = 0;
      for (const std::string& path : part.paths()) work += operations[path];
      return work;
    };
    uint64_t most_work = 0;
    for (const v1::Part& part : parts.parts() | std::views::filter(&v1::Part::compiled))
      most_work = std::max(most_work, work_of(part));
    for (const v1::Part& part : parts.parts()) {
      if (part.compiled()) {
        // Without the largest part there is no bundle, so only the bundle's scripts judge that one.
        if (TRY(TryPart(part, whole, on_cpu)) && work_of(part) < most_work &&
            TRY(SpoilsOutputs(*bundle_.parts().rbegin(), whole))) {
          on_cpu.insert_range(part.paths());
        }
        continue;
      }
      v1::BundlePart& added = *bundle_.add_parts();
      added.set_trial(part.trial());
      added.set_nodes(part.paths_size());
      cpu_operations_ += work_of(part);
    }
    return {};
  }

  Eventually<v1::Derived> Substitute(const v1::Result& part, const Revision& whole) {
    v1::Derivation request;
    request.set_trial(whole.model().trial());
    v1::Substitution& substitution = *request.mutable_substitution();
    substitution.set_precision(fix_.run().answers.AbilitiesOf(fix_.toolchain()).precision());
    *substitution.mutable_samples() = part.kept();
    return DeriveOrFail(request, fix_.run());
  }

  /// An error that is small in a part's own outputs can grow in the nodes after it.
  Eventually<bool> SpoilsOutputs(const v1::BundlePart& part, const Revision& whole) {
    const v1::Derived derived = TRY(Substitute(part.result(), whole));
    return !derived.has_judged() || !Works(derived.judged().verdict());
  }

  /// Adds the part and returns true, or else adds nodes to `on_cpu`.
  Eventually<bool> TryPart(const v1::Part& part, const Revision& whole,
                           std::set<std::string>& on_cpu) {
    const Revised first = TRY(fix_.Revise(part.trial(), {}));
    std::set<std::string> blamed;
    if (first) {
      FixSearch search(fix_, *first);
      TRY(search.Run());
      if (TRY(AddIfItWorks(search.current(), &whole))) {
        for (const KeptStep& kept : search.current().steps)
          *bundle_.add_changes() = DescribeStep(kept);
        return true;
      }
      blamed = TRY(Blame(*first, search.current()));
    }
    // With nothing to blame, the whole part goes.
    for (const auto& [index, path] : std::views::enumerate(part.paths())) {
      if (blamed.empty() || blamed.contains(std::to_string(index))) on_cpu.insert(path);
    }
    return false;
  }

  FixContext& fix_;
  const Revision& original_;
  v1::Bundle bundle_;
  std::string why_no_parts_ = "no large part of the model works on the toolchain";
  /// Of the compiled parts, by their trials.
  std::map<std::string, v1::Model> models_;
  /// The arithmetic of the parts so far that is left to the CPU.
  uint64_t cpu_operations_ = 0;
  /// And that which is in 16 bits.
  uint64_t widened_operations_ = 0;
};

}  // namespace

Eventually<v1::Bundle> PlanBundle(FixContext& fix, const Revision& original, const Revision& last,
                                  const v1::Fix& drop_in) {
  return BundlePlanner(fix, original).Run(last, drop_in);
}

}  // namespace opgrid
