#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "worker/boards/pool.h"
#include "worker/runners/runner.h"

namespace opgrid {

/// A compiled case that wants a board.
struct BoardJob {
  std::string toolchain;
  /// The same each time that this case comes up.
  std::string name;
  Payload payload;
  /// An empty folder of the job's own.
  std::filesystem::path folder;
  std::function<Expected<Answer>(const BoardReply&)> judge;
};

/// Takes cases to a pool's boards, and decides whether a failure is the case's or the board's. Any
/// thread may use it.
class BoardJobRunner {
 public:
  explicit BoardJobRunner(BoardPool& pool) : pool_(pool) {}

  /// The answer of a board that was healthy afterwards, or a crash for a case that has taken
  /// healthy boards down twice. An error if no board gave either.
  Expected<Answer> Run(const BoardJob& job, const std::stop_token& stop);

 private:
  using Clock = std::chrono::steady_clock;
  using Outages = std::vector<std::shared_ptr<const Outage>>;

  struct Record {
    Outages outages;
    Clock::time_point latest;
  };

  Expected<Answer> TryOn(BoardPool::Loan& loan, const BoardJob& job, const std::string& key,
                         const std::stop_token& stop);
  /// The outages during the case in which a board went down, if there are enough to convict it.
  Outages FindTakedowns(const std::string& key, const std::stop_token& stop);
  Outages OutagesOf(const std::string& key);

  BoardPool& pool_;
  std::mutex mutex_;
  /// It outlasts a job, so that a retry or a confirmation takes down no more boards.
  std::map<std::string, Record> records_;
};

}  // namespace opgrid
