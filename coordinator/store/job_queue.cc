#include "coordinator/store/job_queue.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "shared/base/digest.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

// Redis serves nobody else while a script runs.
constexpr size_t kJobsPerCall = 1000;
constexpr size_t kResultsPerCall = 512;
constexpr double kLongestSeconds = 1e7;

std::string Nonce() { return RandomHex(12); }

std::string ActionFor(const v1::Result* result) {
  if (result == nullptr) return "release";
  // Another worker would lack the same blob. The run's driver has it made again.
  if (result->verdict() == v1::VERDICT_ERROR && !result->lost_blob()) return "retry";
  return IsReusable(*result) ? "cache" : "record";
}

std::string BoundFor(double seconds) {
  const auto* const bound = std::ranges::lower_bound(kJobSecondsBounds, seconds);
  return bound == kJobSecondsBounds.end() ? "+Inf" : std::format("{}", *bound);
}

Redis::Arguments ArgumentsFor(const LeaseEnd& end) {
  const v1::Result& result = end.result == nullptr ? v1::Result::default_instance() : *end.result;
  // Redis would fail in the middle of the script on a number that it cannot add.
  const double seconds = result.seconds() > 0 ? std::min(result.seconds(), kLongestSeconds) : 0;
  return {end.token,
          ActionFor(end.result),
          result.SerializeAsString(),
          WordFor(result.verdict()),
          BoundFor(seconds),
          std::to_string(std::llround(seconds * 1000))};
}

}  // namespace

std::string QueueName::Key() const {
  return Hasher().AddField(pool).AddField(toolchain).AddField(fingerprint).Finish().substr(0, 24);
}

std::string CachedMark() {
  v1::Result mark;
  mark.set_cached(true);
  return mark.SerializeAsString();
}

Expected<> JobQueue::Enqueue(const std::string& run, const std::string& toolchain,
                             const std::vector<std::string>& trials, bool use_cache,
                             double recheck) {
  for (const auto some : std::views::chunk(trials, kJobsPerCall)) {
    Redis::Arguments arguments = {run, toolchain, use_cache ? CachedMark() : "",
                                  std::format("{}", recheck)};
    arguments.append_range(some);
    TRY(state_.Change("enqueue", arguments));
  }
  return {};
}

Expected<std::vector<Lease>> JobQueue::Acquire(const QueueName& queue, const std::string& worker,
                                               size_t count) {
  static const std::string gave_up =
      MakeResult(v1::VERDICT_ERROR, "gave up: each worker that took it died or fell silent")
          .SerializeAsString();
  Reply reply =
      TRY(state_.Apply("lease", {queue.Key(), queue.toolchain, worker, std::to_string(count),
                                 std::to_string(lease_.count()), gave_up, Nonce()}));
  std::vector<Lease> leases;
  leases.reserve(reply.elements.size());
  for (Reply& lease : reply.elements) {
    leases.push_back({std::move(lease.elements[0].text), std::move(lease.elements[1].text)});
  }
  return leases;
}

Expected<std::vector<std::string>> JobQueue::Renew(const std::string& worker,
                                                   const std::vector<std::string>& tokens) {
  std::vector<std::string> lost;
  for (const auto some : std::views::chunk(tokens, kJobsPerCall)) {
    Redis::Arguments arguments = {worker};
    arguments.append_range(some);
    lost.append_range(Texts(TRY(state_.Apply("renew", arguments))));
  }
  return lost;
}

Expected<std::vector<std::string>> JobQueue::Complete(const std::vector<LeaseEnd>& ends) {
  std::vector<std::string> lost;
  for (const auto some : std::views::chunk(ends, kResultsPerCall)) {
    Redis::Arguments arguments = {Nonce()};
    for (const LeaseEnd& end : some) arguments.append_range(ArgumentsFor(end));
    lost.append_range(Texts(TRY(state_.Apply("complete", arguments))));
  }
  return lost;
}

Expected<> JobQueue::ReleaseAll(const std::string& worker) {
  return state_.Change("release_all", {worker, Nonce()});
}

Expected<std::vector<QueueDepth>> JobQueue::Measure() {
  const Reply reply = TRY(state_.Apply("measure_queues"));
  std::vector<QueueDepth> queues;
  for (const Reply& queue : reply.elements) {
    const std::vector<Reply>& row = queue.elements;
    queues.push_back(
        {row[0].text, row[1].integer, row[2].integer, std::chrono::milliseconds(row[3].integer)});
  }
  return queues;
}

}  // namespace opgrid
