#include "report/analysis/comparison.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>
#include <string>

#include "report/analysis/families.h"
#include "report/analysis/slowdowns.h"
#include "report/analysis/support.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Why the results themselves make a change doubtful.
std::string DoubtResults(const v1::Result& before, const v1::Result& after) {
  if (after.flaky()) return "the new result is flaky";
  if (before.flaky()) return "the old result was flaky";
  if (after.transient() || before.transient()) return "the machine may be the cause";
  // A pass that was only compiled says nothing about wrong values on a board.
  const v1::Result& good = Works(before.verdict()) ? before : after;
  const v1::Result& bad = Works(before.verdict()) ? after : before;
  if (Works(good.verdict()) && IsFinding(bad.verdict()) &&
      good.evidence() != v1::EVIDENCE_UNSPECIFIED && good.evidence() < bad.evidence()) {
    return std::format("the {} was only {}", WordFor(good.verdict()), WordFor(good.evidence()));
  }
  if (good.evidence() != v1::EVIDENCE_UNSPECIFIED && IsUnchecked(good) &&
      bad.verdict() == v1::VERDICT_MISMATCH) {
    return std::format("the values of the {} were not checked", WordFor(good.verdict()));
  }
  if (good.packed() && IsFinding(bad.verdict())) {
    return std::format("the {} came from a pack, which may have hidden the fault",
                       WordFor(good.verdict()));
  }
  return "";
}

bool HaveSameFigures(const v1::Result& was, const v1::Result& is) {
  return was.figures().largest_error() > 0 &&
         was.figures().largest_error() == is.figures().largest_error() &&
         was.figures().cosine_similarity() == is.figures().cosine_similarity();
}

/// Whether the results show that the toolchain did the same, though their verdicts differ.
bool DidTheSame(const ComparedCell& before, const ComparedCell& after) {
  if (before.result == nullptr || after.result == nullptr) return false;
  const v1::Result& was = *before.result;
  const v1::Result& is = *after.result;
  // Figures say nothing of the CPU, and a new fault in a small output can hide behind them.
  if (HaveSameFigures(was, is) && !(Works(was.verdict()) && Works(is.verdict()))) {
    return before.toolchain == after.toolchain || is.due_to() == v1::DUE_TO_PRECISION;
  }
  if (is.only_alone() && is.as_written().verdict() == was.verdict()) return true;
  const bool is_newly_tested =
      is.has_twin() || (IsUnchecked(was) && CheckedOf(is) > CheckedOf(was));
  return is_newly_tested && before.toolchain == after.toolchain;
}

bool HaveOtherRules(const v1::Run& left, const v1::Run& right) {
  return left.judging() != right.judging() || left.max_error() != right.max_error();
}

/// Whether a model is the same file on the same inputs, as far as the reports tell.
bool IsSameModel(const v1::Model& left, const v1::Model& right) {
  if (!DataOf(left).empty() && !DataOf(right).empty()) return DataOf(left) == DataOf(right);
  return std::ranges::equal(left.nodes(), right.nodes(), {}, &v1::Node::case_id,
                            &v1::Node::case_id);
}

/// What the baseline calls each subject, and how its own differs.
class Counterparts {
 public:
  Counterparts(const v1::Plan& before, const v1::Plan& after) {
    std::map<std::string_view, std::string_view> old_data;
    for (const v1::Case& one : before.cases()) old_data[one.id()] = one.data();
    for (const v1::Case& one : after.cases()) {
      if (one.has_survey()) surveyed_.insert(one.id());
      shares_a_survey_ = shares_a_survey_ || (one.has_survey() && old_data.contains(one.id()));
      const std::string_view data = old_data[one.id()];
      const bool differs = !data.empty() && !one.data().empty() && data != one.data();
      rows_.push_back({Subject::Of(one), Subject::Of(one),
                       differs ? "the case's weights or inputs changed too" : ""});
    }
    missing_.insert_range(before.models() | std::views::transform(&v1::Model::name));
    for (const v1::Model& model : after.models()) {
      AddModel(model, before, after);
      missing_.erase(rows_.back().before.key);
    }
  }

  struct Row {
    Subject before;
    Subject after;
    std::string caveat;
  };

  const std::vector<Row>& rows() const { return rows_; }
  const std::vector<std::string>& notes() const { return notes_; }
  /// Whether it is a case of a survey that the baseline has too, at least in part.
  bool IsOfSharedSurvey(const Subject& subject) const {
    return shares_a_survey_ && !subject.is_model && surveyed_.contains(subject.key);
  }
  /// The baseline's models that have no counterpart.
  const std::set<std::string>& missing() const { return missing_; }

 private:
  static const v1::Model* Named(const v1::Plan& plan, const std::string& name) {
    const auto model = std::ranges::find(plan.models(), name, &v1::Model::name);
    return model == plan.models().end() ? nullptr : &*model;
  }

  /// Without this, moving a file would turn its known failure into a regression.
  static const v1::Model* Renamed(const v1::Model& model, const v1::Plan& before,
                                  const v1::Plan& after) {
    if (std::ranges::none_of(model.nodes(), &v1::Node::has_case_id)) return nullptr;
    const auto gone = std::ranges::find_if(before.models(), [&](const v1::Model& candidate) {
      return IsSameModel(candidate, model) && Named(after, candidate.name()) == nullptr;
    });
    return gone == before.models().end() ? nullptr : &*gone;
  }

  void AddModel(const v1::Model& model, const v1::Plan& before, const v1::Plan& after) {
    Row& row = rows_.emplace_back(Subject::Of(model), Subject::Of(model));
    if (const v1::Model* namesake = Named(before, model.name())) {
      if (!model.unusable().empty()) return;
      if (!namesake->unusable().empty()) {
        notes_.push_back(
            std::format("{} was unusable in the baseline, so its findings are new", model.name()));
      } else if (!IsSameModel(*namesake, model)) {
        row.caveat = "the model or its inputs changed too";
      }
    } else if (const v1::Model* renamed = Renamed(model, before, after)) {
      row.before = Subject::Of(*renamed);
      notes_.push_back(std::format("{} is the baseline's {}", model.name(), renamed->name()));
    }
  }

  std::vector<Row> rows_;
  std::vector<std::string> notes_;
  std::set<std::string> missing_;
  std::set<std::string_view> surveyed_;
  bool shares_a_survey_ = false;
};

std::string FingerprintOf(const v1::Report& report, const std::string& toolchain) {
  const auto& toolchains = report.run().toolchains();
  const auto found = std::ranges::find(toolchains, toolchain, &v1::ToolchainProgress::toolchain);
  return found == toolchains.end() ? "" : found->fingerprint();
}

void AddNotes(const v1::Report& baseline, const v1::Report& report, v1::Comparison& comparison) {
  for (const v1::Pairing& pairing : comparison.pairings()) {
    const std::string& toolchain = pairing.new_toolchain();
    const std::string before = FingerprintOf(baseline, toolchain);
    const std::string after = FingerprintOf(report, toolchain);
    if (pairing.old_toolchain().empty()) {
      comparison.add_notes(std::format(
          "the baseline has no version of {}, so its findings are all new", FamilyName(toolchain)));
    } else if (!before.empty() && !after.empty() && before != after) {
      comparison.add_notes(
          std::format("{} is installed or set up differently than in the baseline", toolchain));
    }
  }
  const size_t rejudged =
      std::ranges::count_if(comparison.regressions(), &v1::CellChange::rejudged);
  if (rejudged > 0) {
    comparison.add_notes(
        std::format("the baseline was judged by other rules, and already had the fault of {}; the "
                    "toolchain's version is not to blame",
                    Count(rejudged, "regression")));
  }
  for (const v1::NewLimit& limit : comparison.new_limits()) {
    comparison.add_notes(std::format("the search for sizes met a new fault of {} on {}: {}",
                                     limit.op(), limit.new_toolchain(), limit.text()));
  }
  const size_t unknown = std::ranges::count_if(comparison.changed(), MayHideRegression);
  if (unknown > 0) {
    comparison.add_notes(
        std::format("{} could not be judged in the baseline, and may hide a regression",
                    Count(unknown, "finding")));
  }
}

/// Past its bound, the model is a regression. This is the warning before that.
void NoteGrowth(const Subject& subject, const ComparedCell& before, const ComparedCell& after,
                v1::Comparison& comparison) {
  constexpr double kLeastRatio = 1.25;
  constexpr double kLeastGrowth = 0.001;
  if (!subject.is_model || before.result == nullptr || after.result == nullptr) return;
  const v1::Result& was = ResultOfNodes(*before.result);
  const v1::Result& is = ResultOfNodes(*after.result);
  const std::optional<double> old_error = RelativeErrorOf(was);
  const std::optional<double> new_error = RelativeErrorOf(is);
  if (!Works(was.verdict()) || !Works(is.verdict()) || !old_error || !new_error ||
      *new_error < std::max(kLeastRatio * *old_error, *old_error + kLeastGrowth)) {
    return;
  }
  v1::ErrorGrowth& growth = *comparison.add_grown();
  growth.set_model(subject.key);
  growth.set_old_toolchain(before.toolchain);
  growth.set_new_toolchain(after.toolchain);
  growth.set_old_error(*old_error);
  growth.set_new_error(*new_error);
  comparison.add_notes(std::format("{} still works on {}, but its error has grown from {} to {}",
                                   subject.key, after.toolchain, FormatShare(*old_error),
                                   FormatShare(*new_error)));
}

}  // namespace

Transition Classify(v1::Verdict before, v1::Verdict after) {
  const auto is_worse = [](v1::Verdict from, v1::Verdict to) {
    return (from == v1::VERDICT_PASS && to == v1::VERDICT_FALLBACK) ||
           (Works(from) && IsFinding(to));
  };
  if (before == after || after == v1::VERDICT_UNSPECIFIED) return Transition::kNone;
  if (before == v1::VERDICT_UNSPECIFIED) {
    return IsFinding(after) ? Transition::kRegression : Transition::kNone;
  }
  if (is_worse(before, after)) return Transition::kRegression;
  return is_worse(after, before) ? Transition::kFix : Transition::kChanged;
}

void CompareCell(const Subject& subject, const ComparedCell& before, const ComparedCell& after,
                 const Doubts& doubts, v1::Comparison& comparison) {
  const v1::Result& empty = v1::Result::default_instance();
  const v1::Result& old_result = before.result == nullptr ? empty : *before.result;
  const v1::Result& new_result = after.result == nullptr ? empty : *after.result;
  if (old_result.verdict() == new_result.verdict()) return;

  v1::CellChange change;
  *(subject.is_model ? change.mutable_model() : change.mutable_case_id()) = subject.key;
  change.set_op(subject.op);
  change.set_old_verdict(old_result.verdict());
  change.set_new_verdict(new_result.verdict());
  change.set_old_toolchain(before.toolchain);
  change.set_new_toolchain(after.toolchain);
  change.set_old_message(old_result.message());
  change.set_caveat(doubts.caveat.empty() ? DoubtResults(old_result, new_result) : doubts.caveat);
  if (doubts.other_rules && DidTheSame(before, after)) {
    change.set_rejudged(true);
    change.set_caveat("only opgrid's judging has changed, and not what the toolchain does");
  } else if (doubts.other_rules && change.caveat().empty() && before.result != nullptr &&
             (before.toolchain == after.toolchain ||
              (HaveSameFigures(old_result, new_result) && !Works(new_result.verdict())))) {
    change.set_caveat("opgrid's judging has changed too");
  }
  const bool is_excused = change.rejudged() || new_result.only_alone();
  if (old_result.verdict() == v1::VERDICT_PASS && !IsJudged(new_result.verdict()) && !is_excused) {
    *comparison.add_unjudged() = change;
  }
  Transition transition = Classify(old_result.verdict(), new_result.verdict());
  if (doubts.is_new_to_survey && transition == Transition::kRegression)
    transition = Transition::kChanged;
  if (transition == Transition::kRegression) *comparison.add_regressions() = change;
  if (transition == Transition::kFix) *comparison.add_fixes() = change;
  if (transition == Transition::kChanged) *comparison.add_changed() = change;
}

bool MayHideRegression(const v1::CellChange& change) {
  return !change.rejudged() && !IsJudged(change.old_verdict()) && IsFinding(change.new_verdict());
}

size_t CountRegressions(const v1::Comparison& comparison) {
  return comparison.regressions().size() + comparison.new_limits().size();
}

Expected<> CheckBaseline(const v1::Run& run) {
  if (run.state() == v1::RUN_STATE_FINISHED) return {};
  return Invalid("run {} cannot be a baseline: it is {}{}, not finished", Printable(run.id()),
                 IsFinal(run.state()) ? "" : "still ", WordFor(run.state()));
}

std::vector<v1::Pairing> PairToolchains(const v1::Report& baseline, const v1::Report& report) {
  std::vector<v1::Pairing> pairings;
  for (const v1::Column& column : report.columns()) {
    v1::Pairing& pairing = pairings.emplace_back();
    pairing.set_new_toolchain(column.toolchain());
    if (const v1::Column* partner = PartnerOf(column.toolchain(), baseline)) {
      pairing.set_old_toolchain(partner->toolchain());
    }
  }
  return pairings;
}

v1::Comparison Compare(const v1::Report& baseline, const v1::Report& report) {
  return Compare(baseline, report, PairToolchains(baseline, report));
}

v1::Comparison Compare(const v1::Report& baseline, const v1::Report& report,
                       const std::vector<v1::Pairing>& pairings) {
  const Counterparts counterparts(baseline.plan(), report.plan());
  v1::Comparison comparison;
  comparison.set_baseline(baseline.run().id());
  if (const auto& missing = counterparts.missing(); !missing.empty()) {
    constexpr size_t kMostNamed = 10;
    comparison.mutable_missing_models()->Assign(missing.begin(), missing.end());
    comparison.add_notes(std::format("the baseline has {} that this run lacks: {}",
                                     Count(missing.size(), "model"),
                                     JoinFirst(missing, kMostNamed)));
  }
  SlowdownCheck slowdowns(report.run(), comparison);
  for (const v1::Pairing& pairing : pairings) {
    *comparison.add_pairings() = pairing;
    const v1::Column* partner = ColumnOf(baseline, pairing.old_toolchain());
    const v1::Column& column = *ColumnOf(report, pairing.new_toolchain());
    for (const auto& [before, after, caveat] : counterparts.rows()) {
      const ComparedCell old_cell{pairing.old_toolchain(),
                                  partner == nullptr ? nullptr : ResultOf(*partner, before)};
      const ComparedCell new_cell{pairing.new_toolchain(), ResultOf(column, after)};
      // A deeper survey, or that of a later release, has cases that say nothing about a change.
      const bool is_new_to_survey =
          partner != nullptr && old_cell.result == nullptr && counterparts.IsOfSharedSurvey(after);
      CompareCell(after, old_cell, new_cell,
                  {caveat, HaveOtherRules(baseline.run(), report.run()), is_new_to_survey},
                  comparison);
      // Another model, or other inputs, have another error.
      if (caveat.empty()) NoteGrowth(after, old_cell, new_cell, comparison);
      if (after.is_model) slowdowns.Compare(after, old_cell, new_cell, caveat.empty());
    }
    CompareFindingsOfSearch(partner, column, comparison);
  }
  slowdowns.AddNotes();
  AddNotes(baseline, report, comparison);
  for (const std::string& note : counterparts.notes()) comparison.add_notes(note);
  return comparison;
}

}  // namespace opgrid
