#include "graph/deriving/derive.h"

#include <ranges>

#include "graph/deriving/rewriting.h"
#include "graph/deriving/substitution.h"
#include "graph/deriving/taps.h"
#include "graph/survey/generator.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

using Outcomes = std::vector<Expected<v1::Derived>>;

v1::Derived ToAnswer(const Expected<v1::Derived>& outcome) {
  if (outcome) return *outcome;
  v1::Derived answer;
  const std::string cause = Printable(outcome.error().message);
  outcome.error().kind == Error::Kind::kInvalid ? answer.set_obstacle(cause)
                                                : answer.set_failure(cause);
  return answer;
}

bool ShareAWalk(const v1::Derivation& a, const v1::Derivation& b) {
  if (a.trial() != b.trial() || a.kind_case() != b.kind_case()) return false;
  return a.has_neighbourhood() ||
         (a.has_excerpt() && a.excerpt().about_values() == b.excerpt().about_values());
}

template <typename Kind>
std::vector<Kind> Each(const std::vector<v1::Derivation>& requests,
                       const Kind& (v1::Derivation::*kind)() const) {
  return {std::from_range, requests | std::views::transform(kind)};
}

Expected<v1::Derived> DerivePoint(const v1::SurveyPoint& point, const DeriveContext& context) {
  v1::Derived derived;
  *derived.mutable_point() = TRY(GenerateCaseAt(point, context.reference, context.blobs));
  derived.set_trial(derived.point().trial());
  return derived;
}

Outcomes DeriveTogether(const std::vector<v1::Derivation>& requests, const DeriveContext& context) {
  const v1::Derivation& first = requests.front();
  if (first.has_packing()) return {PackTrials(first.packing(), context.blobs)};
  if (first.has_point()) return {DerivePoint(first.point(), context)};
  Expected<LoadedTrial> loaded = LoadTrial(first.trial(), context.blobs);
  if (!loaded) return {requests.size(), std::unexpected(loaded.error())};
  if (first.has_conversion()) return {Convert(*loaded, first.conversion(), context)};
  if (first.has_wrapping()) return {WrapInGlue(*loaded, first.wrapping(), context)};
  if (first.has_rounding()) {
    return {AllowForRounding(*std::move(loaded), first.rounding(), context)};
  }
  if (first.has_rewriting()) return {DeriveRewritten(*loaded, first.rewriting(), context)};
  if (first.has_reseeding()) return {DeriveReseeded(*loaded, first.reseeding(), context)};
  if (first.has_splitting())
    return {SplitIntoParts(*std::move(loaded), first.splitting(), context)};
  if (first.has_substitution())
    return {Substitute(*std::move(loaded), first.substitution(), context)};
  if (first.has_tapping()) return {AddTaps(*loaded, context)};
  if (first.has_tracing()) return {TraceErrors(*loaded, first.tracing(), context)};
  if (first.has_survey()) return {DrawOutline(*loaded, context)};
  if (first.has_variation()) return {Vary(*loaded, first.variation(), context)};
  if (first.has_excerpt()) {
    return CutExcerpts(*loaded, Each(requests, &v1::Derivation::excerpt), context);
  }
  return CutNeighbourhoods(*loaded, Each(requests, &v1::Derivation::neighbourhood), context);
}

}  // namespace

Expected<> Derive(const v1::DeriveJob& job, const DeriveContext& context,
                  const std::function<Expected<>(const v1::Derived&)>& answer) {
  for (const auto group : job.requests() | std::views::chunk_by(ShareAWalk)) {
    for (const auto& outcome : DeriveTogether({group.begin(), group.end()}, context)) {
      // The answer will be another when there is room.
      if (!outcome && outcome.error().kind == Error::Kind::kFull) TRY(outcome);
      TRY(answer(ToAnswer(outcome)));
    }
  }
  return {};
}

}  // namespace opgrid
