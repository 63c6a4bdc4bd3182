#include "report/analysis/slowdowns.h"

#include <algorithm>
#include <expected>
#include <format>
#include <set>

#include "report/analysis/cost.h"
#include "report/analysis/families.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/cost.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// docs/cost.md states these four.
constexpr double kDefaultSlowdown = 0.1;
constexpr double kSpreadsAllowed = 2;
/// Of too few runs, as a share of the old time.
constexpr double kUnknownSpread = 0.25;
/// From one process to the next, a very short time moves by more than its spread shows.
constexpr double kLeastMeasuredGrowth = 100;

std::multiset<std::string> CpuOperatorsOf(const v1::Result& result) {
  std::multiset<std::string> ops;
  for (const v1::NodeOnCpu& node : result.on_cpu()) ops.insert(node.op());
  return ops;
}

/// The measure to compare, or why there is none.
std::expected<const char*, std::string> FindLikeTimes(const v1::Result& was, const v1::Result& is) {
  const auto unlike = [](const char* reason) { return std::unexpected<std::string>(reason); };
  if (ChooseTime(is) == nullptr) return unlike("the toolchain gives no time");
  if (ChooseTime(was) == nullptr) return unlike("the baseline has no time");
  if (MeasureOf(was, kLevelMeasure) != MeasureOf(is, kLevelMeasure))
    return unlike("the optimisation levels differ");
  const auto shared = std::ranges::find_if(kTimeMeasures, [&](const char* name) {
    return MeasureOf(was, name) > 0 && MeasureOf(is, name);
  });
  if (shared == kTimeMeasures.end()) return unlike("the baseline has another kind of time");
  if (std::string_view(*shared) != kTimeMeasure) {
    // With more on the CPU, the figure only understates the growth.
    if (std::ranges::includes(CpuOperatorsOf(is), CpuOperatorsOf(was))) return *shared;
    return unlike("nodes have left the CPU, where the vendor's figure did not count them");
  }
  if (was.timed_on() != is.timed_on()) return unlike("it was measured on another processor");
  return *shared;
}

double NoiseOfTimes(std::string_view measure, const v1::Result& was, const v1::Result& is) {
  if (measure != kTimeMeasure) return 0;
  const double unknown = kUnknownSpread * was.measures().at(kTimeMeasure);
  const double spreads = MeasureOf(was, kSpreadMeasure).value_or(unknown) +
                         MeasureOf(is, kSpreadMeasure).value_or(unknown);
  return std::max(kLeastMeasuredGrowth, kSpreadsAllowed * spreads);
}

}  // namespace

bool FailsOnSlower(const v1::Run& run) {
  return std::ranges::contains(run.fail_on(), v1::FAIL_ON_SLOWER);
}

bool IsOnlySlower(const v1::CellChange& change) {
  return change.has_slowdown() &&
         Classify(change.old_verdict(), change.new_verdict()) != Transition::kRegression;
}

std::string DescribeSlowdown(const v1::Slowdown& slowdown) {
  return std::format("its {} grew by {}, from {} to {}", NameTime(slowdown.measure()),
                     FormatShare(slowdown.new_value() / slowdown.old_value() - 1),
                     FormatTime(slowdown.measure(), slowdown.old_value()),
                     FormatTime(slowdown.measure(), slowdown.new_value()));
}

SlowdownCheck::SlowdownCheck(const v1::Run& run, v1::Comparison& comparison)
    : comparison_(comparison) {
  if (FailsOnSlower(run))
    comparison.set_max_slowdown(run.max_slowdown() > 0 ? run.max_slowdown() : kDefaultSlowdown);
}

void SlowdownCheck::Compare(const Subject& model, const ComparedCell& before,
                            const ComparedCell& after, bool is_same_model) {
  if (comparison_.max_slowdown() == 0 || after.result == nullptr) return;
  const auto leave_out = [&](const std::string& reason) {
    left_out_[reason].push_back(std::format("{} on {}", model.key, after.toolchain));
  };
  if (before.result == nullptr) return leave_out("the baseline lacks it");
  const v1::Result& was = ResultOfNodes(*before.result);
  const v1::Result& is = ResultOfNodes(*after.result);
  if (!Works(was.verdict()) || !Works(is.verdict()))
    return leave_out("it does not work on both sides");
  if (!is_same_model) return leave_out("the model or its inputs changed");
  if (FamilyName(before.toolchain) != FamilyName(after.toolchain))
    return leave_out("the two sides are not versions of one toolchain");
  const auto measure = FindLikeTimes(was, is);
  if (!measure) return leave_out(measure.error());

  comparison_.set_times_compared(comparison_.times_compared() + 1);
  const double old_time = was.measures().at(*measure);
  const double new_time = is.measures().at(*measure);
  if (new_time <= old_time * (1 + comparison_.max_slowdown()) + NoiseOfTimes(*measure, was, is))
    return;
  auto& regressions = *comparison_.mutable_regressions();
  const auto listed = std::ranges::find_if(regressions, [&](const v1::CellChange& each) {
    return each.has_model() && each.model() == model.key &&
           each.new_toolchain() == after.toolchain && each.old_toolchain() == before.toolchain;
  });
  v1::CellChange& change = listed == regressions.end() ? *regressions.Add() : *listed;
  change.set_model(model.key);
  change.set_old_verdict(before.result->verdict());
  change.set_new_verdict(after.result->verdict());
  change.set_old_toolchain(before.toolchain);
  change.set_new_toolchain(after.toolchain);
  change.mutable_slowdown()->set_measure(*measure);
  change.mutable_slowdown()->set_old_value(old_time);
  change.mutable_slowdown()->set_new_value(new_time);
}

void SlowdownCheck::AddNotes() {
  constexpr size_t kMostNamed = 3;
  if (comparison_.max_slowdown() == 0) return;
  comparison_.add_notes(
      comparison_.times_compared() == 0
          ? "--fail-on slower could compare no time, so it says nothing about speed"
          : std::format("--fail-on slower compared {}, with a margin of {:g}%",
                        Count(comparison_.times_compared(), "time"),
                        100 * comparison_.max_slowdown()));
  for (const auto& [reason, cells] : left_out_) {
    comparison_.add_notes(
        std::format("no time was compared for {}: {}", JoinFirst(cells, kMostNamed), reason));
  }
}

}  // namespace opgrid
