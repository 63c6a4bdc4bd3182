// Runs the candidates of the search in shrinking.cc, and decides what its end is worth.

#include <algorithm>
#include <map>
#include <ranges>

#include "coordinator/followups/hints.h"
#include "coordinator/followups/questions.h"
#include "coordinator/followups/searches.h"
#include "coordinator/followups/shrinking.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/base/units.h"
#include "shared/results/samples.h"
#include "shared/results/symptom.h"

namespace opgrid {
namespace {

/// Each candidate stores its tensors anew. Up to the first of these are derived ahead of need.
constexpr uint64_t kBytesAhead = uint64_t{64} << 20;
constexpr uint64_t kMostBytes = uint64_t{8} << 30;
/// Refusals are cheap, so this many candidates run at once although the first may settle it.
constexpr size_t kRefusalsAtOnce = 3;
/// Waiting out the time limit twice counts as this many more jobs.
constexpr size_t kTimeoutJobs = 8;

/// The size of a fault that can come by degrees. 0 for any other.
double Extent(const v1::Result& result, v1::Verdict fault) {
  if (fault == v1::VERDICT_TIMEOUT) return result.seconds();
  // Beside a wrong shape, the figures are those of the other outputs.
  const bool has_wrong_shape = result.has_profile() && result.profile().stretches().empty();
  return has_wrong_shape || result.figures().elements_not_finite() > 0
             ? 0
             : result.figures().largest_error();
}

class Reduction {
 public:
  Reduction(Cell cell, const v1::Outline& outline, Budget& budget, const FollowUpContext& context)
      : cell_(std::move(cell)), outline_(outline), budget_(budget), context_(context) {}

  Eventually<> Run(v1::Result& finding) {
    const Eventually<std::optional<Candidate>> minimal =
        Shrink(outline_, FindHints(outline_, cell_.result, context_.blobs),
               [this](std::span<const Candidate> candidates) { return FirstFailing(candidates); });
    if (!minimal) {
      if (smallest_) *finding.mutable_culprit() = Describe(*smallest_);
      return std::unexpected(minimal.error());
    }
    if (!*minimal && !DescribeTaskMeasure(cell_.result).empty())
      return Failed("only its measure fails, and no part of it is past the default bounds");
    if (!*minimal) {
      return Failed(
          "its nodes do not fail so in a file that opgrid writes; suspect its recorded shapes, "
          "local functions, external data or unused parts");
    }
    TRY(CheckAbrupt(**minimal));
    v1::Culprit culprit = Describe(**minimal);
    // The second reference may run these few nodes though it could not run them all.
    if (cell_.result.second_opinion() == v1::SECOND_OPINION_UNCONFIRMED &&
        TRY(RunOrFail(cell_, culprit.trial(), {SeekSecondOpinion}, context_)).second_opinion() ==
            v1::SECOND_OPINION_DISPUTED) {
      return Failed("the references disagree about the part that it comes down to");
    }
    culprit.set_minimal(true);
    culprit.set_needs_dynamic_shapes((*minimal)->dynamic);
    culprit.set_needs_folded_nodes(std::ranges::any_of((*minimal)->nodes, [&](uint32_t each) {
      return At(each).constant() && At(each).op() != "DequantizeLinear";
    }));
    *finding.mutable_culprit() = std::move(culprit);
    return {};
  }

 private:
  const v1::OutlineNode& At(uint32_t position) const {
    return outline_.nodes(static_cast<int>(position));
  }

  /// Roughly what it takes to store.
  uint64_t BytesOf(const Candidate& candidate) const {
    uint64_t weights = 0;
    uint64_t largest_output = 0;
    for (const uint32_t position : candidate.nodes) {
      weights += At(position).constant_bytes();
      largest_output = std::max(largest_output, At(position).output_bytes());
    }
    return weights + largest_output;
  }

  v1::Derivation RequestFor(const Candidate& candidate) const {
    v1::Derivation request;
    request.set_trial(cell_.trial);
    v1::Excerpt& excerpt = *request.mutable_excerpt();
    excerpt.mutable_nodes()->Assign(candidate.nodes.begin(), candidate.nodes.end());
    excerpt.set_dynamic(candidate.dynamic);
    excerpt.set_about_values(!cell_.result.outputs().empty());
    return request;
  }

  Eventually<std::optional<size_t>> FirstFailing(std::span<const Candidate> candidates) {
    const size_t at_once = cell_.result.verdict() == v1::VERDICT_UNSUPPORTED ? kRefusalsAtOnce : 1;
    for (size_t first = 0; first < candidates.size(); first += at_once) {
      const auto wave = candidates.subspan(first, std::min(at_once, candidates.size() - first));
      if (const Eventually<> tried = TryAll(wave); !tried) {
        if (IsNotYet(tried)) DeriveAhead(candidates.subspan(first));
        return std::unexpected(tried.error());
      }
      for (size_t index = 0; index < wave.size(); ++index) {
        const v1::Result& result = attempts_.at(wave[index]).result;
        if (result.flaky() || result.transient() || !FailAlike(result, cell_.result)) continue;
        // Wrong values somewhere else do not explain a wrong shape.
        if (result.has_figures() && !cell_.result.has_figures()) continue;
        smallest_ = wave[index];
        return first + index;
      }
    }
    return std::nullopt;
  }

  /// A child that has walked the model may as well cut the candidates that come next.
  void DeriveAhead(std::span<const Candidate> candidates) const {
    uint64_t bytes = 0;
    for (const Candidate& candidate : candidates) {
      bytes += BytesOf(candidate);
      if (bytes > kBytesAhead || !context_.answers.WillDerive()) return;
      std::ignore = context_.answers.Derive(RequestFor(candidate));
    }
  }

  Eventually<> TryAll(std::span<const Candidate> wave) {
    Eventually<> outcome;
    for (const Candidate& candidate : wave) Gather(outcome, Try(candidate));
    return outcome;
  }

  Eventually<> Try(const Candidate& candidate) {
    if (attempts_.contains(candidate)) return {};
    TRY(budget_.Spend(1));
    bytes_ += BytesOf(candidate);
    if (bytes_ > kMostBytes) return Failed("its budget of {} ran out", FormatSize(kMostBytes));
    Attempt attempt{TRY(DeriveOrFail(RequestFor(candidate), context_))};
    if (attempt.derived.has_trial()) {
      attempt.result = TRY(RunOrFail(cell_, attempt.derived.trial(), {}, context_));
      if (attempt.result.verdict() == v1::VERDICT_TIMEOUT) budget_.Charge(kTimeoutJobs);
    }
    if (FailAlike(attempt.result, cell_.result)) {
      attempt.result = TRY(RunOrFail(cell_, attempt.derived.trial(), {ExcuseRounding}, context_));
    }
    attempts_.emplace(candidate, std::move(attempt));
    return {};
  }

  /// Where error or time adds up node by node, the shortest chain that crosses the line is minimal
  /// too, but no culprit. It shows in that the chain less its first node comes close.
  Eventually<> CheckAbrupt(const Candidate& minimal) const {
    Candidate shorter = minimal;
    const auto first =
        std::ranges::find_if(shorter.nodes, [&](uint32_t each) { return !At(each).constant(); });
    if (first == shorter.nodes.end()) return {};
    shorter.nodes.erase(first);
    if (!attempts_.contains(shorter)) return {};
    const v1::Verdict fault = cell_.result.verdict();
    const double whole = Extent(attempts_.at(minimal).result, fault);
    if (whole == 0 || Extent(attempts_.at(shorter).result, fault) < whole / 2) return {};
    return Failed("{} builds up from node to node, so no few are to blame",
                  fault == v1::VERDICT_TIMEOUT ? "the time" : "the error");
  }

  v1::Culprit Describe(const Candidate& candidate) const {
    v1::Culprit culprit;
    for (const uint32_t position : candidate.nodes) {
      culprit.add_ops(At(position).op());
      culprit.add_nodes(At(position).name());
      culprit.add_paths(At(position).path());
    }
    const Attempt& attempt = attempts_.at(candidate);
    culprit.set_trial(attempt.derived.trial());
    *culprit.mutable_result() = attempt.result;
    culprit.mutable_result()->clear_cached();
    return culprit;
  }

  const Cell cell_;
  const v1::Outline& outline_;
  Budget& budget_;
  const FollowUpContext& context_;
  std::map<Candidate, Attempt> attempts_;
  std::optional<Candidate> smallest_;
  uint64_t bytes_ = 0;
};

}  // namespace

Eventually<> Reduce(Cell& cell, Budget& budget, const FollowUpContext& context) {
  TRY(FocusOnWorstSample(cell, context));
  v1::Derivation request;
  request.set_trial(cell.trial);
  request.mutable_survey();
  const v1::Derived derived = TRY(DeriveOrFail(request, context));
  if (derived.has_obstacle()) return Failed("{}", derived.obstacle());
  return Reduction(cell, derived.outline(), budget, context).Run(cell.result);
}

}  // namespace opgrid
