// Changes each variable of a failing case as far as it goes. Where that passes, bisects back to the
// case.

#include <algorithm>
#include <vector>

#include "coordinator/followups/questions.h"
#include "coordinator/followups/searches.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Where a variable's edge lies.
struct Bracket {
  v1::Variant works;
  bool is_fallback = false;
  /// No step up to this one is left to try. The case itself is step 0.
  uint64_t given_up = 0;
  /// The value nearest to `works` that failed as the case does, other than the case's own.
  std::string fails_too;

  bool IsOpen() const { return works.step() - given_up > 1; }
};

v1::Edge EdgeOf(const Bracket& bracket, bool is_about_fallback) {
  const v1::Variant& works = bracket.works;
  v1::Edge edge;
  edge.set_trait(works.trait());
  edge.set_works(works.value());
  edge.set_fails(works.original());
  edge.set_trial(works.trial());
  edge.set_fallback(bracket.is_fallback);
  std::string_view place = is_about_fallback ? " on the accelerator" : "";
  if (bracket.is_fallback) place = " on the CPU";
  edge.set_summary(std::format(
      "{} {} works{}{}, {} does not{}", works.trait(), works.value(), place,
      works.along_with().empty() ? "" : std::format(" (with {} to match)", works.along_with()),
      works.original(), bracket.fails_too.empty() ? "" : ", nor does " + bracket.fails_too));
  return edge;
}

class EdgeFinder {
 public:
  EdgeFinder(Cell cell, Budget& budget, const FollowUpContext& context)
      : cell_(std::move(cell)), budget_(budget), context_(context) {}

  Eventually<> Run(v1::EdgeSearch& search) {
    const v1::Variants farthest = TRY(Ask(0, 0));
    // One variable's wait or failure does not hold up the others of its round.
    Eventually<> outcome;
    for (const v1::Variant& variant : farthest.variants()) Gather(outcome, Open(variant));
    while (outcome && std::ranges::any_of(brackets_, &Bracket::IsOpen)) {
      for (Bracket& bracket : brackets_) {
        if (bracket.IsOpen()) Gather(outcome, Halve(bracket));
      }
    }
    for (const Bracket& bracket : brackets_)
      *search.add_edges() = EdgeOf(bracket, IsAboutFallback());
    search.set_tried(tried_);
    return outcome;
  }

 private:
  bool IsAboutFallback() const { return cell_.result.verdict() == v1::VERDICT_FALLBACK; }

  bool IsBetter(const v1::Result& variant) const {
    return IsAboutFallback() ? variant.verdict() == v1::VERDICT_PASS : Works(variant.verdict());
  }

  Eventually<v1::Variants> Ask(uint32_t variable, uint64_t step) const {
    v1::Derivation request;
    request.set_trial(cell_.trial);
    request.mutable_variation()->set_dial(variable);
    request.mutable_variation()->set_step(step);
    request.mutable_variation()->set_about_values(!cell_.result.outputs().empty());
    const v1::Derived derived = TRY(DeriveOrFail(request, context_));
    if (derived.has_obstacle()) return Failed("{}", derived.obstacle());
    return derived.variants();
  }

  Eventually<v1::Result> Try(const v1::Variant& variant) {
    v1::Result result =
        TRY(RunOrFail(cell_, variant.trial(), {ConvertVersion, WrapInContext}, context_));
    ++tried_;
    return result;
  }

  /// A case that needed another form has variants that do too.
  size_t JobsPerVariant() const { return cell_.result.has_as_written() ? 2 : 1; }

  Eventually<> Open(const v1::Variant& variant) {
    TRY(budget_.Spend(JobsPerVariant()));
    const v1::Result result = TRY(Try(variant));
    if (IsBetter(result)) brackets_.push_back({variant, result.verdict() == v1::VERDICT_FALLBACK});
    return {};
  }

  Eventually<> Halve(Bracket& bracket) {
    TRY(budget_.Spend(JobsPerVariant()));
    const uint64_t middle = (bracket.given_up + bracket.works.step()) / 2;
    const v1::Variants found = TRY(Ask(bracket.works.dial(), middle));
    const v1::Result result = found.variants().empty() ? v1::Result() : TRY(Try(found.variants(0)));
    if (IsBetter(result)) {
      bracket.works = found.variants(0);
      bracket.is_fallback = result.verdict() == v1::VERDICT_FALLBACK;
      return {};
    }
    bracket.given_up = middle;
    const bool is_alike = IsAboutFallback() ? result.verdict() == v1::VERDICT_FALLBACK
                                            : FailAlike(result, cell_.result);
    if (is_alike) bracket.fails_too = found.variants(0).value();
    return {};
  }

  const Cell cell_;
  Budget& budget_;
  const FollowUpContext& context_;
  std::vector<Bracket> brackets_;
  uint32_t tried_ = 0;
};

}  // namespace

Eventually<> FindEdges(Cell& cell, Budget& budget, const FollowUpContext& context) {
  if (cell.result.verdict() == v1::VERDICT_TIMEOUT) {
    return Failed("each variant could take the whole time limit");
  }
  EdgeFinder finder(cell, budget, context);
  return finder.Run(*cell.result.mutable_edge_search());
}

}  // namespace opgrid
