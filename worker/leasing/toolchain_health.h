#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "opgrid/v1/worker.pb.h"
#include "worker/fingerprint/toolchain_files.h"
#include "worker/judging/batch_judge.h"
#include "worker/signal/signal.h"

namespace opgrid {

/// One toolchain of a worker: whether it is fit for work, and under which fingerprint. Any thread
/// may use it, but only one calls Review.
class ToolchainHealth {
 public:
  using Clock = std::chrono::steady_clock;

  /// One state of the toolchain's files. Files that change and change back have the same
  /// fingerprint, but what ran in between is not to be trusted.
  struct Version {
    std::string fingerprint;
    uint64_t changes = 0;

    bool operator==(const Version&) const = default;
  };

  /// Exists while a batch runs. New files in a watched folder may then be the tool's own.
  class Activity {
   public:
    explicit Activity(ToolchainHealth& health) : batches_(health.batches_) { ++batches_; }
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;
    ~Activity() { --batches_; }

   private:
    std::atomic<int>& batches_;
  };

  /// What it goes through before it is offered. Its first job always comes after a control.
  enum class Check {
    kControl,
    /// Side by side, so that a second slot need not wait for its adapter later.
    kTwoControls,
    kControlUnlessPassedHere,
    kNone,
  };

  /// `records` is the folder for its ToolchainRecord. With `may_give_up`, a toolchain that has
  /// never worked says that no run should wait for it.
  ToolchainHealth(JudgeContext context, const std::filesystem::path& records,
                  Signal& offers_changed, bool may_give_up = false);

  /// Call it often. It runs the control if the toolchain is new, has changed or has been unfit for
  /// a while.
  void Review(Clock::time_point now, Check check, const std::stop_token& stop);
  /// Withdraws the offer, for longer each time.
  void MarkUnfit(const std::string& fault, Clock::time_point now);
  /// Withdraws it too if many jobs in a row are errors, since a control need not show every fault.
  void NoteResults(std::span<const Assignment> batch, Clock::time_point now);

  /// Nothing while it is not offered.
  std::optional<Version> CurrentVersion();
  /// Whether results obtained just now belong to this version. If a file of the toolchain has been
  /// written they may not, and the offer is withdrawn until the control has run again.
  bool Vouch(const Version& version);

  v1::Offer Offer();
  /// The first caller gets the judge that passed the control, to save a start-up.
  std::unique_ptr<BatchJudge> TakeJudge();

 private:
  static constexpr size_t kFewestErrors = 8;

  bool NeedsControl(Clock::time_point now);
  Expected<> PassControl(Check check, const std::stop_token& stop);
  std::string Software() const;
  bool LacksBoards() const;
  // These need the mutex.
  bool HasChanged(const std::optional<std::string>& software, bool thorough);
  void Withdraw(const std::string& fault, Clock::time_point now, bool is_rest = false);

  const JudgeContext context_;
  const ToolchainRecord record_;
  Signal& offers_changed_;
  const bool may_give_up_;
  bool lacked_boards_ = false;
  Clock::time_point next_look_;
  Clock::time_point next_thorough_look_;
  std::atomic<int> batches_ = 0;

  std::mutex mutex_;
  v1::Offer offer_;
  Version version_;
  ToolchainFiles files_{context_.toolchain, batches_};
  /// False before the first control, and once they have changed.
  bool files_are_settled_ = false;
  /// Whether a control or a job has shown it since the worker started.
  bool has_worked_ = false;
  std::string last_change_;
  /// In a row.
  int voided_batches_ = 0;
  std::string software_;
  std::vector<std::unique_ptr<BatchJudge>> checked_;

  // Since its last job that was no error.
  int withdrawals_ = 0;
  std::set<std::string> models_with_errors_;
  size_t most_errors_ = kFewestErrors;
  Clock::time_point retry_at_;
};

}  // namespace opgrid
