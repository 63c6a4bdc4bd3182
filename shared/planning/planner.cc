#include "shared/planning/planner.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <thread>
#include <unordered_map>

#include "shared/base/text.h"
#include "shared/planning/shard_cache.h"
#include "shared/results/nodes.h"
#include "shared/sources/input_flags.h"
#include "shared/sources/option_targets.h"

namespace opgrid {
namespace {

/// Each may take half of the machine's memory.
constexpr size_t kChildren = 2;

void UseOwnOptions(v1::ShardJob& job) {
  const auto& own = job.source().input_options();
  auto options = own;
  for (const v1::InputOption& common : job.options()) {
    const auto replaces = [&](const v1::InputOption& option) {
      return common.name().empty() ? SetTheSame(option, common) : option.name() == common.name();
    };
    if (std::ranges::none_of(own, replaces)) *options.Add() = common;
  }
  *job.mutable_options() = std::move(options);
}

Expected<v1::ShardOutcome> ShardOne(const v1::ModelSource& source, v1::ShardJob job,
                                    Sharder& sharder, bool reuse, const std::stop_token& stop) {
  v1::ShardOutcome outcome;
  if (source.unusable().empty()) {
    *job.mutable_source() = source;
    UseOwnOptions(job);
    outcome = TRY(ShardOrReuse(job, sharder, reuse, stop));
  } else {
    outcome.mutable_model()->set_unusable(source.unusable());
  }
  if (!outcome.bad_options().empty()) return Invalid("{}", outcome.bad_options());
  outcome.mutable_model()->set_name(source.name());
  return outcome;
}

/// Another model's nodes of the same case are twins too. `node` is the first of them.
void OfferTwins(v1::Case& planned, const v1::Case& other, const v1::Node& node) {
  const double magnitude = std::max(other.magnitude(), other.twin_magnitude());
  if (!IsExtremeTwin(planned, magnitude)) return;
  v1::Twin& twin = *planned.mutable_extreme_twin() = other.extreme_twin();
  planned.set_twin_magnitude(magnitude);
  if (other.has_extreme_twin()) return;
  twin.set_node(NodeLabel(node));
  twin.set_trial(other.trial());
}

/// Takes the models' outcomes in any order, and adds them to the plan in theirs.
class PlanBuilder {
 public:
  PlanBuilder(size_t models, const PlanSettings& settings) : early_(models), settings_(settings) {}

  void Take(size_t index, Expected<v1::ShardOutcome> outcome) {
    const std::scoped_lock lock(mutex_);
    early_[index] = std::move(outcome);
    const size_t before = added_;
    for (; added_ < early_.size() && early_[added_] && *early_[added_]; ++added_) {
      Add(**std::exchange(early_[added_], std::nullopt));
    }
    if (added_ > before && added_ < early_.size() && settings_.on_growth)
      settings_.on_growth(plan_);
  }

  Expected<v1::Plan> Finish(const std::vector<v1::InputOption>& options) && {
    if (added_ < early_.size()) return std::unexpected(early_[added_]->error());
    const auto is_usable = [](const v1::Model& model) { return model.unusable().empty(); };
    if (std::ranges::all_of(plan_.models(), is_usable)) TRY(CheckOptionNames(options, targets_));
    return std::move(plan_);
  }

 private:
  void Add(v1::ShardOutcome outcome) {
    targets_.MergeFrom(outcome.targets());
    std::unordered_map<std::string, v1::Case*> by_id;
    for (v1::Case& found : *outcome.mutable_cases()) by_id[found.id()] = &found;
    v1::Model& model = *plan_.add_models() = std::move(*outcome.mutable_model());
    for (const v1::Node& node : model.nodes()) {
      for (const std::string& id : CaseIdsOf(node)) {
        if (!by_id.contains(id)) continue;
        v1::Case*& planned = planned_[id];
        if (planned == nullptr) {
          *(planned = plan_.add_cases()) = *by_id[id];
        } else {
          OfferTwins(*planned, *by_id[id], node);
        }
        model.set_bytes(model.bytes() + planned->bytes());
      }
    }
  }

  std::mutex mutex_;
  std::vector<std::optional<Expected<v1::ShardOutcome>>> early_;
  size_t added_ = 0;
  const PlanSettings& settings_;
  v1::Plan plan_;
  v1::OptionTargets targets_;
  /// By id.
  std::unordered_map<std::string, v1::Case*> planned_;
};

}  // namespace

Expected<v1::Plan> BuildPlan(const std::vector<v1::ModelSource>& models,
                             const std::vector<v1::InputOption>& options, const BlobStore& blobs,
                             const std::stop_token& stop, const PlanSettings& settings) {
  std::vector<v1::ModelSource> sorted = models;
  const auto name = [](const v1::ModelSource& source) { return source.name(); };
  std::ranges::sort(sorted, {}, name);
  if (const auto twin = std::ranges::adjacent_find(sorted, {}, name); twin != sorted.end()) {
    return Invalid("two models are named '{}'", Printable(twin->name()));
  }

  v1::ShardJob common;
  common.mutable_options()->Assign(options.begin(), options.end());
  common.set_cases_only(settings.cases_only);
  common.set_max_error(settings.max_error);
  common.set_models_only(settings.models_only);
  common.set_keep_outputs(settings.keep_outputs);
  common.set_optimise(settings.optimise);
  PlanBuilder builder(sorted.size(), settings);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    Sharder sharder(blobs);
    for (size_t index = next++; index < sorted.size(); index = next++) {
      const v1::ModelSource& source = sorted[index];
      auto outcome = WithContext(Printable(source.name()),
                                 ShardOne(source, common, sharder, settings.reuse, stop));
      if (!outcome) next = sorted.size();
      builder.Take(index, std::move(outcome));
    }
  };
  {
    std::vector<std::jthread> threads(std::min(kChildren, sorted.size()));
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }
  return std::move(builder).Finish(options);
}

}  // namespace opgrid
