#include "shared/planning/planner.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "shared/base/text.h"
#include "shared/base/turnstile.h"
#include "shared/planning/graph_child.h"
#include "shared/planning/option_targets.h"

namespace opgrid {
namespace {

/// Each may take half of the machine's memory.
constexpr size_t kChildren = 2;
/// Over all the plans of a coordinator. They take turns, a model at a time.
constexpr size_t kChildrenInAll = 6;

void UseOwnOptions(v1::ShardJob& job) {
  const auto& own = job.source().input_options();
  auto options = own;
  for (const v1::InputOption& common : job.options()) {
    if (!std::ranges::contains(own, common.name(), &v1::InputOption::name)) *options.Add() = common;
  }
  *job.mutable_options() = std::move(options);
}

Expected<v1::ShardOutcome> ShardOne(const v1::ModelSource& source, v1::ShardJob job,
                                    const BlobStore& blobs, const std::stop_token& stop) {
  v1::ShardOutcome outcome;
  if (source.unusable().empty()) {
    static Turnstile children(kChildrenInAll);
    const Turnstile::Pass pass(children, stop);
    *job.mutable_source() = source;
    UseOwnOptions(job);
    outcome = TRY(ShardInChild(std::move(job), blobs, stop));
  } else {
    outcome.mutable_model()->set_unusable(source.unusable());
  }
  if (!outcome.bad_options().empty()) return Invalid("{}", outcome.bad_options());
  outcome.mutable_model()->set_name(source.name());
  return outcome;
}

Expected<std::vector<v1::ShardOutcome>> ShardAll(const std::vector<v1::ModelSource>& models,
                                                 const v1::ShardJob& common, const BlobStore& blobs,
                                                 const std::stop_token& stop) {
  std::vector<Expected<v1::ShardOutcome>> attempts(models.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < models.size(); index = next++) {
      attempts[index] = WithContext(Printable(models[index].name()),
                                    ShardOne(models[index], common, blobs, stop));
      if (!attempts[index]) next = models.size();
    }
  };
  {
    std::vector<std::jthread> threads(std::min(kChildren, models.size()));
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }
  std::vector<v1::ShardOutcome> outcomes;
  outcomes.reserve(attempts.size());
  for (auto& attempt : attempts) outcomes.push_back(TRY(std::move(attempt)));
  return outcomes;
}

void AddNewCases(v1::ShardOutcome& outcome, std::unordered_set<std::string>& known,
                 v1::Plan& plan) {
  std::unordered_map<std::string, v1::Case*> by_id;
  for (v1::Case& found : *outcome.mutable_cases()) by_id[found.id()] = &found;
  for (const v1::Node& node : outcome.model().nodes()) {
    for (const std::string& id : {node.case_id(), node.group_case_id()}) {
      if (by_id.contains(id) && known.insert(id).second) *plan.add_cases() = std::move(*by_id[id]);
    }
  }
}

}  // namespace

Expected<v1::Plan> BuildPlan(const std::vector<v1::ModelSource>& models,
                             const std::vector<v1::InputOption>& options, const BlobStore& blobs,
                             const std::stop_token& stop, Trials trials) {
  std::vector<v1::ModelSource> sorted = models;
  const auto name = [](const v1::ModelSource& source) { return source.name(); };
  std::ranges::sort(sorted, {}, name);
  if (const auto twin = std::ranges::adjacent_find(sorted, {}, name); twin != sorted.end()) {
    return Invalid("two models are named '{}'", Printable(twin->name()));
  }

  v1::ShardJob common;
  common.mutable_options()->Assign(options.begin(), options.end());
  common.set_cases_only(trials == Trials::kCasesOnly);
  std::vector<v1::ShardOutcome> outcomes = TRY(ShardAll(sorted, common, blobs, stop));
  v1::Plan plan;
  v1::OptionTargets targets;
  std::unordered_set<std::string> known;
  bool all_usable = true;
  for (v1::ShardOutcome& outcome : outcomes) {
    targets.MergeFrom(outcome.targets());
    all_usable = all_usable && outcome.model().unusable().empty();
    AddNewCases(outcome, known, plan);
    *plan.add_models() = std::move(*outcome.mutable_model());
  }
  if (all_usable) TRY(CheckOptionNames(options, targets));
  return plan;
}

}  // namespace opgrid
