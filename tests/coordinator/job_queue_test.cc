#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include <ranges>

#include "coordinator/store/mending.h"
#include "tests/coordinator/farm_fixture.h"

namespace opgrid {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Trials = std::vector<std::string>;

constexpr int kMostFailures = 4;

class JobQueueTest : public FarmFixture {
 protected:
  void Submit(const std::string& run, const Trials& trials, bool use_cache = true,
              const std::string& fingerprint = "f1") {
    v1::Run summary;
    summary.set_id(run);
    Must(farm.runs.Create(summary, ""));
    Must(farm.runs.Pin(run, "", Ready(kTool, fingerprint)));
    Must(farm.queue.Enqueue(run, kTool, trials, use_cache));
  }

  std::vector<Lease> Acquire(size_t count = 100, const std::string& fingerprint = "f1") {
    return Must(farm.queue.Acquire({"", kTool, fingerprint}, "worker-a", count));
  }

  /// Redis's clock cannot be moved, so this asks through a queue whose leases last no time.
  std::vector<Lease> AcquireAfterExpiry(const std::string& worker = "worker-b") {
    return Must(JobQueue(farm.state, {}).Acquire({"", kTool, "f1"}, worker, 100));
  }

  /// The worker then counts as alive for `lifetime`.
  void Beat(const std::string& id, std::chrono::milliseconds lifetime) {
    v1::Worker worker;
    worker.set_id(id);
    Must(WorkerRegistry(farm.state, lifetime).Register(worker));
  }

  void Configure(const std::string& setting, const std::string& value) {
    Must(farm.state.redis().Call({"CONFIG", "SET", setting, value}));
  }

  static Trials TrialsOf(const std::vector<Lease>& leases) {
    return {std::from_range, std::views::transform(leases, &Lease::trial)};
  }

  v1::Result ResultOf(const std::string& run, const std::string& trial) {
    return Must(farm.runs.LoadResults(run, kTool))[trial];
  }

  v1::ToolchainProgress ProgressOf(const std::string& run) {
    return Must(farm.runs.Load(run)).columns[kTool].progress;
  }
};

TEST_F(JobQueueTest, LeasesEachJobOnceHoweverOftenItIsQueued) {
  Submit("run", {"a", "b", "c"});
  const std::vector<Lease> first = Acquire(2);
  Submit("run", {"a", "b", "c"});

  EXPECT_THAT(TrialsOf(first), ElementsAre("a", "b"));
  EXPECT_THAT(TrialsOf(Acquire()), ElementsAre("c"));
  EXPECT_THAT(Acquire(), IsEmpty());
  EXPECT_EQ(ProgressOf("run").jobs(), 3);
}

TEST_F(JobQueueTest, ASmallRunIsNotStuckBehindALargeOne) {
  Submit("nightly", {"n1", "n2", "n3", "n4"});
  Submit("small", {"s1"});
  EXPECT_THAT(TrialsOf(Acquire(3)), ElementsAre("n1", "s1", "n2"));
}

TEST_F(JobQueueTest, AnExpiredLeaseCanNeitherBeRenewedNorCompleted) {
  Submit("run", {"a"});
  const Lease stale = Acquire().at(0);
  const Lease current = AcquireAfterExpiry().at(0);

  EXPECT_THAT(Must(farm.queue.Renew("worker-a", {stale.token, current.token})),
              ElementsAre(stale.token));
  EXPECT_FALSE(Complete(stale, v1::VERDICT_PASS));
  EXPECT_TRUE(Complete(current, v1::VERDICT_MISMATCH));
  EXPECT_EQ(ResultOf("run", "a").verdict(), v1::VERDICT_MISMATCH);
}

TEST_F(JobQueueTest, RenewsMoreLeasesThanOneScriptCanTake) {
  const std::vector<std::string> tokens(2 * State::kMostArguments, "stale");
  EXPECT_EQ(Must(farm.queue.Renew("worker-a", tokens)).size(), tokens.size());
}

TEST_F(JobQueueTest, ARepeatedOrMadeUpReportChangesNothing) {
  Submit("run", {"a", "b"});
  const std::vector<Lease> leases = Acquire();
  EXPECT_TRUE(Complete(leases[0], v1::VERDICT_PASS));

  for (const std::string& token : {leases[0].token, leases[1].token + "0", std::string("x")}) {
    EXPECT_FALSE(Complete({token}, v1::VERDICT_CRASH)) << token;
  }
  EXPECT_EQ(ResultOf("run", "a").verdict(), v1::VERDICT_PASS);
  EXPECT_EQ(ProgressOf("run").done(), 1);
}

TEST_F(JobQueueTest, AJobThatKillsItsWorkersEndsAsAnError) {
  Submit("run", {"a"});
  for (int attempt = 0; attempt < kMostFailures; ++attempt) {
    ASSERT_EQ(AcquireAfterExpiry().size(), 1);
  }
  EXPECT_THAT(AcquireAfterExpiry(), IsEmpty());
  EXPECT_EQ(ResultOf("run", "a").verdict(), v1::VERDICT_ERROR);
}

TEST_F(JobQueueTest, ALastAttemptSharesItsWorkerWithNothing) {
  Submit("run", {"killer", "bystander", "fresh"});
  Acquire(2);
  // Two slots of one worker take the retries, and it dies each time.
  for (int attempt = 2; attempt < kMostFailures; ++attempt) {
    ASSERT_EQ(AcquireAfterExpiry().size(), 1);
    ASSERT_EQ(Acquire().size(), 1);
  }

  const std::vector<Lease> last = AcquireAfterExpiry("worker-a");
  EXPECT_THAT(TrialsOf(last), ElementsAre("killer"));
  EXPECT_THAT(Acquire(), IsEmpty());
  Complete(last.at(0), v1::VERDICT_CRASH);
  const std::vector<Lease> next = Acquire();
  EXPECT_THAT(TrialsOf(next), ElementsAre("bystander"));
  EXPECT_THAT(Acquire(), IsEmpty());
  Complete(next.at(0), v1::VERDICT_PASS);
  EXPECT_THAT(TrialsOf(Acquire()), ElementsAre("fresh"));
}

TEST_F(JobQueueTest, ALeaseThatALiveWorkerNeverGotCostsNoAttempt) {
  Submit("run", {"a"});
  Beat("worker-b", std::chrono::hours(1));
  for (int round = 0; round < 2 * kMostFailures; ++round) ASSERT_EQ(AcquireAfterExpiry().size(), 1);
}

TEST_F(JobQueueTest, AWorkerThatWasOnlyPausedCostsNoAttemptButNotForEver) {
  Submit("run", {"a"});
  int leases = 0;
  for (; leases < 100 && !AcquireAfterExpiry().empty(); ++leases) Beat("worker-b", {});
  EXPECT_EQ(leases, 12);
  EXPECT_EQ(ResultOf("run", "a").verdict(), v1::VERDICT_ERROR);
}

TEST_F(JobQueueTest, NoLeaseExpiresDuringAnOutageOrJustAfter) {
  Submit("run", {"a"});
  const Lease lease = Acquire().at(0);
  Must(farm.state.redis().Call({"HSET", "opgrid:pulse", "due", "1"}));
  EXPECT_THAT(AcquireAfterExpiry(), IsEmpty());
  Must(farm.runs.Claim("driver", farm.settings.lease));
  EXPECT_THAT(AcquireAfterExpiry(), IsEmpty());
  EXPECT_TRUE(Complete(lease, v1::VERDICT_PASS));
}

TEST_F(JobQueueTest, AWorkerThatLeavesHandsBackWhatNeverReachedIt) {
  Submit("run", {"a", "b", "c"});
  Acquire(2);
  Must(farm.queue.ReleaseAll("worker-a"));
  EXPECT_THAT(TrialsOf(Acquire()), testing::UnorderedElementsAre("a", "b", "c"));
}

TEST_F(JobQueueTest, AFullRedisTakesNoNewWorkAndFinishesTheOld) {
  Submit("run", {"a"});
  Configure("maxmemory", "1");
  EXPECT_EQ(farm.queue.Enqueue("run", kTool, {"b"}, true).error().kind, Error::Kind::kFull);
  EXPECT_TRUE(Complete(Acquire().at(0), v1::VERDICT_PASS));
  EXPECT_EQ(ProgressOf("run").jobs(), 1);

  Configure("maxmemory", "0");
  Submit("run", {"a", "b"});
  EXPECT_THAT(TrialsOf(Acquire()), ElementsAre("b"));
}

TEST_F(JobQueueTest, CountsEachResultRetryAndReuseOnce) {
  Submit("first", {"a"});
  Complete(Acquire().at(0), v1::VERDICT_ERROR);
  v1::Result crash = MakeResult(v1::VERDICT_CRASH, "");
  crash.set_seconds(0.25);
  const Lease lease = Acquire().at(0);
  Complete(lease, crash);
  Complete(lease, crash);
  Submit("second", {"a"});

  EXPECT_THAT(Texts(Must(farm.state.redis().Call({"HMGET", "opgrid:counters", "retries|tool@1",
                                                  "jobs|tool@1|crash", "duration|tool@1|1",
                                                  "milliseconds|tool@1", "cache_hits|tool@1"}))),
              ElementsAre("1", "1", "1", "250", "1"));
}

TEST_F(JobQueueTest, AnErrorIsRetriedAloneAndThenRecorded) {
  Submit("run", {"a", "b"});
  Complete(Acquire(1).at(0), v1::VERDICT_ERROR);
  // A worker that is sick for a moment should not use up one job's attempts in that moment.
  ASSERT_THAT(TrialsOf(Acquire()), ElementsAre("b"));
  for (int attempt = 1; attempt < kMostFailures; ++attempt) {
    const std::vector<Lease> retry = Acquire();
    ASSERT_THAT(TrialsOf(retry), ElementsAre("a"));
    Complete(retry[0], v1::VERDICT_ERROR);
  }
  EXPECT_EQ(ResultOf("run", "a").verdict(), v1::VERDICT_ERROR);
}

TEST_F(JobQueueTest, AnErrorGoesToEachOtherWorkerBeforeItIsRecorded) {
  const std::vector<std::string> workers = {"a", "b", "c", "d", "e", "healthy"};
  for (const std::string& id : workers) {
    v1::Worker worker;
    worker.set_id(id);
    *worker.add_offers() = Ready(kTool);
    Must(farm.workers.Register(worker));
  }
  const auto acquire = [&](const std::string& worker) {
    return Must(farm.queue.Acquire({"", kTool, "f1"}, worker, 10));
  };
  Submit("run", {"job"});
  for (const std::string& sick : workers | std::views::take(workers.size() - 1)) {
    Complete(acquire(sick).at(0), v1::VERDICT_ERROR);
    EXPECT_THAT(acquire(sick), IsEmpty());
  }
  Complete(acquire("healthy").at(0), v1::VERDICT_PASS);
  EXPECT_EQ(ResultOf("run", "job").verdict(), v1::VERDICT_PASS);
}

TEST_F(JobQueueTest, OneCallTakesAsManyResultsAsTheLimitAllows) {
  constexpr size_t kCount = 1024;
  Trials trials(kCount);
  for (size_t index = 0; index < kCount; ++index) trials[index] = std::to_string(index);
  Submit("run", trials);
  const v1::Result pass = MakeResult(v1::VERDICT_PASS, "");
  const auto end = [&](const Lease& lease) { return LeaseEnd{lease.token, &pass}; };
  Must(farm.queue.Complete({std::from_range, std::views::transform(Acquire(kCount), end)}));
  EXPECT_EQ(ProgressOf("run").done(), kCount);
}

TEST_F(JobQueueTest, ARecheckTakesItsShareOfTheCacheAndAtLeastOne) {
  constexpr size_t kCount = 1000;
  Trials trials(kCount);
  for (size_t index = 0; index < kCount; ++index) trials[index] = std::to_string(index);
  Submit("first", trials);
  for (const Lease& lease : Acquire(kCount)) Complete(lease, v1::VERDICT_PASS);
  const auto recheck = [&](const std::string& run, double share) {
    Submit(run, {});
    Must(farm.queue.Enqueue(run, kTool, trials, /*use_cache=*/true, share));
    const Trials again = TrialsOf(Acquire(kCount));
    EXPECT_EQ(ProgressOf(run).rechecked(), again.size());
    return again;
  };

  const Trials monday = recheck("monday", 0.1);
  EXPECT_NEAR(monday.size(), 100, 30);
  EXPECT_NE(recheck("tuesday", 0.1), monday);
  EXPECT_EQ(recheck("wednesday", 1e-9).size(), 1);
}

TEST_F(JobQueueTest, ANewRunIsTheNewestEvenAfterOneFromTheFuture) {
  Submit("future", {});
  Must(farm.state.redis().Call({"ZINCRBY", "opgrid:runs", "1e11", "future"}));
  Submit("now", {});
  EXPECT_THAT(Must(farm.runs.List(RunStore::Which::kAll)), ElementsAre("now", "future"));
}

TEST_F(JobQueueTest, HandingAJobBackCostsNoAttempt) {
  Submit("run", {"a"});
  for (int round = 0; round < 2 * kMostFailures; ++round) {
    Must(farm.queue.Complete({{Acquire().at(0).token}}));
  }
  Complete(Acquire().at(0), v1::VERDICT_ERROR);
  EXPECT_EQ(Acquire().size(), 1);
}

TEST_F(JobQueueTest, ReusesOnlyResultsThatWouldRepeat) {
  const Trials trials = {"pass", "crash", "timeout", "flaky", "memory"};
  Submit("first", trials);
  std::vector results(trials.size(), MakeResult(v1::VERDICT_CRASH, "why"));
  results[0].set_verdict(v1::VERDICT_PASS);
  results[2].set_verdict(v1::VERDICT_TIMEOUT);
  results[3].set_flaky(true);
  results[4].set_transient(true);
  for (const auto& [lease, result] : std::views::zip(Acquire(), results)) Complete(lease, result);

  Submit("second", trials);
  EXPECT_THAT(TrialsOf(Acquire()), ElementsAre("timeout", "flaky", "memory"));
  EXPECT_TRUE(ResultOf("second", "crash").cached());
  EXPECT_EQ(ResultOf("second", "crash").message(), "why");
  EXPECT_FALSE(ResultOf("first", "crash").cached());
}

TEST_F(JobQueueTest, AnotherFingerprintSharesNeitherCacheNorQueue) {
  Submit("first", {"a"});
  Complete(Acquire().at(0), v1::VERDICT_PASS);
  Submit("second", {"a"}, true, "f2");
  EXPECT_THAT(Acquire(), IsEmpty());
  EXPECT_THAT(TrialsOf(Acquire(1, "f2")), ElementsAre("a"));
}

TEST_F(JobQueueTest, AResultThatFailsToRepeatLeavesTheCache) {
  Submit("first", {"a"});
  Complete(Acquire().at(0), v1::VERDICT_PASS);
  Submit("uncached", {"a"}, false);
  Complete(Acquire().at(0), v1::VERDICT_TIMEOUT);
  Submit("third", {"a"});
  EXPECT_THAT(TrialsOf(Acquire()), ElementsAre("a"));
}

TEST_F(JobQueueTest, AnEndedRunLeavesNothingButItsRecord) {
  Submit("run", {"a", "b"});
  Complete(Acquire(1).at(0), v1::VERDICT_ERROR);
  const Lease lease = Acquire().at(0);
  Must(farm.runs.End(Must(farm.runs.Load("run")).run, "report"));

  EXPECT_FALSE(Complete(lease, v1::VERDICT_PASS));
  EXPECT_THAT(Texts(Must(Redis(url).Call({"KEYS", "*"}))),
              testing::UnorderedElementsAre("opgrid:format", "opgrid:runs", "opgrid:run:run",
                                            "opgrid:counters", "opgrid:worker:worker-a:queues"));
}

TEST_F(JobQueueTest, MendsWhatHalfReplayedScriptsHaveLeft) {
  Submit("run", {"done", "held", "unheld", "dropped", "a", "b"});
  const std::vector<Lease> leases = Acquire(3);
  Complete(leases.at(0), v1::VERDICT_PASS);
  const std::string stream = "opgrid:queue:" + QueueName{"", kTool, "f1"}.Key();
  const std::vector<std::string> token = absl::StrSplit(leases.at(2).token, '/');
  for (const Redis::Arguments& half : std::vector<Redis::Arguments>{
           {"XACK", stream, "workers", token.at(1)},
           {"LPOP", stream + ":turns"},
           {"LPOP", "opgrid:run:run:waiting:tool@1"},
           {"RPUSH", "opgrid:run:run:waiting:tool@1", "done", "held", "a"},
           {"HINCRBY", "opgrid:run:run:column:tool@1", "done", "5"}}) {
    Must(farm.state.redis().Call(half));
  }

  Must(MendAfterRestart(farm.state));
  EXPECT_EQ(ProgressOf("run").done(), 1);
  EXPECT_THAT(TrialsOf(Acquire()), testing::UnorderedElementsAre("unheld", "dropped", "a", "b"));
  EXPECT_TRUE(Complete(leases.at(1), v1::VERDICT_PASS));
}

TEST_F(JobQueueTest, GoesOnAfterRedisForgetsTheScript) {
  Submit("run", {"a"});
  Must(Redis(url).Call({"SCRIPT", "FLUSH"}));
  EXPECT_EQ(Acquire().size(), 1);
}

TEST_F(JobQueueTest, RefusesStateInANewerFormat) {
  Must(Redis(url).Call({"SET", "opgrid:format", "999"}));
  EXPECT_THAT(ErrorOf(farm.state.CheckFormat()), HasSubstr("format 999"));
}

TEST(RedisUrl, KeepsThePasswordOutOfMessages) {
  const RedisUrl url = Must(RedisUrl::Parse("redis://me:s%40cret@[::1]:7000/2"));
  EXPECT_EQ(url.password, "s@cret");
  EXPECT_EQ(url.database, "2");
  EXPECT_EQ(url.Address(), "::1:7000");
  EXPECT_THAT(ErrorOf(RedisUrl::Parse("http://me:secret@host")), testing::Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace opgrid
