#include "worker/boards/blame.h"

#include <set>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr size_t kTakedownsOfACrash = 2;
constexpr int kMostBoardsPerJob = 4;
constexpr std::chrono::hours kRecordLifetime{1};

}  // namespace

Expected<Answer> BoardJobRunner::Run(const BoardJob& job, const std::stop_token& stop) {
  // The software is not known before the first board has been lent.
  const auto key = [&] {
    return std::format("{} {} {}", job.toolchain, job.name, pool_.Software(job.toolchain));
  };
  std::set<std::string> tried;
  for (const auto& outage : OutagesOf(key())) tried.insert(outage->board);

  std::string trouble;
  for (int tries = 0;; ++tries) {
    if (const Outages takedowns = FindTakedowns(key(), stop); !takedowns.empty()) {
      Answer answer = TRY(job.judge({.device = takedowns.back()->board,
                                     .software = pool_.Software(job.toolchain),
                                     .status = "down"}));
      for (const auto& outage : takedowns) {
        answer.log += std::format("{} went down: {}\n", outage->board, outage->symptom.message);
      }
      return answer;
    }
    if (tries == kMostBoardsPerJob) return Failed("no board could run it; last, {}", trouble);

    const auto loan = TRY(pool_.Borrow(job.toolchain, tried, stop));
    tried.insert(loan->name());
    Expected<Answer> answer = TryOn(*loan, job, key(), stop);
    if (answer) {
      const std::scoped_lock lock(mutex_);
      records_.erase(key());
      return answer;
    }
    trouble = std::format("{}: {}", loan->name(), answer.error().message);
  }
}

Expected<Answer> BoardJobRunner::TryOn(BoardPool::Loan& loan, const BoardJob& job,
                                       const std::string& key, const std::stop_token& stop) {
  // A second outage convicts the case, so this board must be known to be healthy just before it.
  if (!OutagesOf(key).empty()) {
    if (const auto outage = loan.Verify(stop)) return std::unexpected(outage->symptom);
  }
  if (const Expected<> loaded = loan.board().Load(job.payload, stop); !loaded) {
    loan.Verify(stop);
    return std::unexpected(loaded.error());
  }

  Expected<Answer> answer = [&]() -> Expected<Answer> {
    const BoardReply reply = TRY(loan.board().Run(job.payload, job.folder / RandomHex(8), stop));
    TRY(loan.Accept(reply));
    return job.judge(reply);
  }();
  if (answer && Works(answer->result.verdict())) {
    loan.Trust();
    return answer;
  }

  const auto outage = loan.Verify(stop);
  if (!outage) return answer;
  const std::scoped_lock lock(mutex_);
  Record& record = records_[key];
  record.outages.push_back(outage);
  record.latest = Clock::now();
  return std::unexpected(outage->symptom);
}

BoardJobRunner::Outages BoardJobRunner::FindTakedowns(const std::string& key,
                                                      const std::stop_token& stop) {
  Outages outages = OutagesOf(key);
  // One outage is no reason to wait for what became of its board.
  if (outages.size() < kTakedownsOfACrash) return {};
  std::erase_if(outages, [&](const auto& outage) { return !pool_.WentDown(*outage, stop); });
  return outages.size() < kTakedownsOfACrash ? Outages() : outages;
}

BoardJobRunner::Outages BoardJobRunner::OutagesOf(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(records_, [now = Clock::now()](const auto& entry) {
    return now - entry.second.latest > kRecordLifetime;
  });
  const auto record = records_.find(key);
  return record == records_.end() ? Outages() : record->second.outages;
}

}  // namespace opgrid
