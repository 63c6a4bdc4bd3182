#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "opgrid/v1/worker.pb.h"
#include "worker/fingerprint/fingerprint.h"
#include "worker/judging/batch_judge.h"
#include "worker/signal/signal.h"

namespace opgrid {

/// One toolchain of a worker: whether it is fit for work, and under which fingerprint. Any thread
/// may use it, but only one calls Review.
class ToolchainHealth {
 public:
  using Clock = std::chrono::steady_clock;

  ToolchainHealth(JudgeContext context, Signal& offers_changed);

  /// Runs the control if the toolchain is new, has changed or has been unfit for a while. With
  /// `trust`, it is offered unchecked; its first job still comes after the control.
  void Review(Clock::time_point now, bool trust, const std::stop_token& stop);
  void MarkUnfit(const std::string& fault, Clock::time_point now);

  /// Whether results obtained just now belong to this fingerprint. If a file of the toolchain has
  /// been written since the last review they may not, and the offer is withdrawn until the next.
  bool Vouch(const std::string& fingerprint);

  v1::Offer Offer();
  /// The first caller gets the judge that passed the control, to save a start-up.
  std::unique_ptr<BatchJudge> TakeJudge();

 private:
  Paths Ingredients() const;
  std::string BoardSoftware() const;
  bool LacksBoards() const;
  std::string FingerprintOf(const Paths& ingredients, const std::string& software) const;

  const JudgeContext context_;
  Signal& offers_changed_;
  /// Files on the tool's command line that it writes itself, such as a report.
  Paths written_by_tool_;
  bool lacked_boards_ = false;

  std::mutex mutex_;
  v1::Offer offer_;
  std::map<std::filesystem::path, std::string> stamps_;
  std::string software_;
  Clock::time_point unfit_since_;
  std::unique_ptr<BatchJudge> checked_;
};

}  // namespace opgrid
