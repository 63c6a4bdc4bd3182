#include "report/analysis/advice.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "report/analysis/cells.h"
#include "report/analysis/comparison.h"
#include "report/analysis/families.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

constexpr size_t kMostNamedModels = 3;

bool IsOf(const v1::Pairing& pairing, const auto& change) {
  return change.old_toolchain() == pairing.old_toolchain() &&
         change.new_toolchain() == pairing.new_toolchain();
}

/// One list of a comparison, for one pairing.
struct Tally {
  Tally(std::ranges::range auto&& changes, const v1::Pairing& pairing) {
    for (const v1::CellChange& change : changes) {
      if (!IsOf(pairing, change) || change.old_verdict() == v1::VERDICT_UNSPECIFIED ||
          change.rejudged()) {
        continue;
      }
      (change.has_model() ? models : cases).insert(Subject::Of(change).key);
    }
  }

  void AddNewLimits(const v1::Comparison& comparison, const v1::Pairing& pairing) {
    for (const v1::NewLimit& limit : comparison.new_limits()) {
      if (IsOf(pairing, limit)) cases.insert(limit.op() + limit.text());
    }
  }

  size_t size() const { return models.size() + cases.size(); }

  std::string Words() const {
    std::vector<std::string> parts;
    if (!models.empty()) parts.push_back(Count(models.size(), "model"));
    if (!cases.empty()) parts.push_back(Count(cases.size(), "case"));
    return parts.empty() ? "nothing" : Join(parts, " and ");
  }

  std::set<std::string> models;
  std::set<std::string> cases;
};

Advice Advise(const v1::Comparison& comparison, const v1::Pairing& pairing, bool has_models) {
  using enum Advice::Answer;
  Tally broken(comparison.regressions(), pairing);
  broken.AddNewLimits(comparison, pairing);
  const Tally unjudged(comparison.unjudged(), pairing);
  const Tally hidden(std::views::filter(comparison.changed(), MayHideRegression), pairing);
  const std::string fixed = Tally(comparison.fixes(), pairing).Words();
  const auto answer = [&](Advice::Answer kind, std::string text) {
    return Advice{pairing.old_toolchain(), pairing.new_toolchain(), kind, std::move(text)};
  };
  if (!broken.models.empty()) {
    return answer(kNo, std::format("not if you ship {}. It fixes {}.",
                                   JoinFirst(broken.models, kMostNamedModels), fixed));
  }
  if (unjudged.size() > 0) {
    return answer(kUnknown, std::format("unknown, as it could not judge {} that passed. It breaks "
                                        "{}, and fixes {}.",
                                        unjudged.Words(), broken.Words(), fixed));
  }
  if (!hidden.models.empty()) {
    return answer(kUnknown,
                  std::format("unknown for {}, which it fails and the older one could "
                              "not judge. It breaks {}, and fixes {}.",
                              JoinFirst(hidden.models, kMostNamedModels), broken.Words(), fixed));
  }
  if (!comparison.missing_models().empty()) {
    return answer(kUnknown,
                  std::format("unknown for {}, which this run lacks. It breaks {}, and fixes {}.",
                              JoinFirst(comparison.missing_models(), kMostNamedModels),
                              broken.Words(), fixed));
  }
  if (broken.size() > 0) {
    return answer(kWithCare, std::format("with care. It breaks {}{}, and fixes {}.", broken.Words(),
                                         has_models ? " but no whole model" : "", fixed));
  }
  // With no model, the cases are all there is to go by.
  const size_t untold = std::ranges::count_if(comparison.changed(), [&](const auto& change) {
    return IsOf(pairing, change) && MayHideRegression(change);
  });
  if (!has_models && untold > 0) {
    return answer(kUnknown, std::format("unknown for {} that it fails, and that the older one has "
                                        "no verdict for. It breaks nothing else, and fixes {}.",
                                        Count(untold, "case"), fixed));
  }
  return answer(kYes, std::format("yes. It breaks nothing that worked, and fixes {}.", fixed));
}

v1::Comparison CompareWithNewest(const v1::Report& report) {
  std::vector<v1::Pairing> pairings;
  for (const Family& family : FamiliesOf(report)) {
    for (const v1::Column* older :
         std::views::take(family.versions, std::ssize(family.versions) - 1)) {
      v1::Pairing& pairing = pairings.emplace_back();
      pairing.set_old_toolchain(older->toolchain());
      pairing.set_new_toolchain(family.versions.back()->toolchain());
    }
  }
  return Compare(report, report, pairings);
}

}  // namespace

std::vector<Advice> AdviseOnUpgrades(const v1::Report& report) {
  if (report.run().state() != v1::RUN_STATE_FINISHED) return {};
  const v1::Comparison comparison =
      report.has_comparison() ? report.comparison() : CompareWithNewest(report);
  std::vector<Advice> advice;
  for (const v1::Pairing& pairing : comparison.pairings()) {
    const std::string& from = pairing.old_toolchain();
    if (from.empty() || from == pairing.new_toolchain()) continue;
    advice.push_back(Advise(comparison, pairing, !report.plan().models().empty()));
  }
  return advice;
}

}  // namespace opgrid
