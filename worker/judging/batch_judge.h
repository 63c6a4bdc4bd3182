#pragma once

#include <future>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/trial.pb.h"
#include "shared/base/error.h"
#include "worker/judging/judge.h"
#include "worker/runners/runner.h"

namespace opgrid {

struct Assignment {
  v1::Trial trial;
  /// Asks to drop this one trial.
  std::stop_token dropped;
  /// Asks not to begin it, though one that has begun is finished.
  std::stop_token deferred;
  /// Ready once the blobs are in the store, or are known not to come. Unset if they are there.
  std::future<bool> has_blobs;
  /// Set only once it can be believed.
  std::optional<v1::Result> result;
};

/// Keeps one runner of a toolchain, and decides which of its results to believe. One thread uses
/// it at a time.
class BatchJudge {
 public:
  explicit BatchJudge(JudgeContext context) : context_(std::move(context)) {}

  /// Runs the control, in a new process unless there is one that has always passed it. The error
  /// says why the toolchain is unfit.
  Expected<> CheckControl(const std::stop_token& stop);

  /// Whether its next trial would first have to wait for an adapter to start.
  bool IsCold() const {
    return context_.toolchain.HasAdapter() && context_.boards == nullptr && !HasLiveRunner();
  }

  /// Gives each assignment its result, unless it is dropped or the toolchain turns out unfit.
  Expected<> JudgeBatch(std::span<Assignment> batch, const std::stop_token& stop);

 private:
  struct Suspect {
    Assignment* assignment;
    v1::Result result;
    /// No new adapter has seen it.
    bool was_repeated_in_spare = false;
  };

  bool HasLiveRunner() const { return runner_ && runner_->IsAlive(); }
  v1::Result RunControl(const v1::Trial& control, const std::stop_token& stop);
  /// Tries again while the machine, or someone's signal, may be what caused the result.
  v1::Result Undisturbed(const Assignment& assignment, v1::Result result) const;
  v1::Result JudgeAfresh(const Assignment& assignment) const;
  /// Whether the spare gives the same verdict. If the trial works there, `first` is flaky.
  bool RepeatsInSpare(const Assignment& assignment, v1::Result& first);
  v1::Result Confirm(const Assignment& assignment, v1::Result first);
  /// Believes the findings once the control shows that the toolchain still works.
  Expected<> Settle(std::vector<Suspect> suspects, const std::stop_token& stop);

  const JudgeContext context_;
  std::unique_ptr<Runner> runner_;
  /// The adapter of an earlier confirmation, if it gives the tool a new process for each case
  /// anyway. Starting one takes many times as long as a case.
  std::unique_ptr<Runner> spare_;
};

}  // namespace opgrid
