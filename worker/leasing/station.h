#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

#include "opgrid/v1/worker.pb.h"
#include "shared/base/signal.h"
#include "shared/toolchains/fingerprint.h"
#include "worker/judging/examiner.h"

namespace opgrid {

/// One toolchain of a worker: whether it is fit for work, and under which fingerprint. Any thread
/// may use it, but only one calls Review.
class Station {
 public:
  using Clock = std::chrono::steady_clock;

  Station(Bench bench, Signal& offers_changed);

  /// Runs the control if the toolchain is new, has changed on disk or has been unfit for a while.
  /// With `trust`, a new one is offered unchecked; its first job still comes after the control.
  void Review(Clock::time_point now, bool trust, const std::stop_token& stop);
  void MarkUnfit(const std::string& fault, Clock::time_point now);

  v1::Offer Offer();
  /// The first caller gets the examiner that passed the control, to save a start-up.
  std::unique_ptr<Examiner> TakeExaminer();

 private:
  std::string FingerprintOf(Ingredients ingredients) const;

  const Bench bench_;
  Signal& offers_changed_;
  /// Files on the tool's command line that it writes itself, such as a log.
  std::set<std::string> written_by_tool_;

  std::mutex mutex_;
  v1::Offer offer_;
  Clock::time_point unfit_since_;
  std::unique_ptr<Examiner> checked_;
};

}  // namespace opgrid
