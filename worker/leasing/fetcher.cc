#include "worker/leasing/fetcher.h"

#include <algorithm>
#include <vector>

#include "shared/results/verdict.h"
#include "shared/rpc/blob_client.h"

namespace opgrid {
namespace {

bool Fetch(const Connection& coordinator, const BlobStore& blobs, std::span<Assignment> some,
           const std::stop_token& stop) {
  Digests digests;
  for (const Assignment& assignment : some) AddBlobs(assignment.trial, digests);
  const Expected<> fetched = TryDownloadBlobs(coordinator, digests, blobs, stop);
  if (fetched || fetched.error().kind == Error::Kind::kUnavailable) return fetched.has_value();
  // Each is retried alone, so a missing blob ends up costing only its own job.
  for (Assignment& assignment : some) {
    assignment.result = MakeResult(v1::VERDICT_ERROR, fetched.error().message);
    assignment.result->set_transient(fetched.error().kind == Error::Kind::kFull);
    assignment.result->set_lost_blob(fetched.error().kind == Error::Kind::kNotFound);
  }
  return false;
}

}  // namespace

std::jthread FetchAhead(const Connection& coordinator, const BlobStore& blobs,
                        std::span<Assignment> batch, std::stop_token stop) {
  std::vector<std::promise<bool>> arrivals(batch.size());
  for (size_t at = 0; at < batch.size(); ++at) batch[at].has_blobs = arrivals[at].get_future();
  return std::jthread([&coordinator, &blobs, batch, arrivals = std::move(arrivals),
                       stop = std::move(stop)]() mutable {
    // Each call brings more than all before it: the first case starts soon, and calls stay few.
    for (size_t next = 0; next < batch.size();) {
      const size_t count = std::min(2 * next + 1, batch.size() - next);
      const bool has_arrived = Fetch(coordinator, blobs, batch.subspan(next, count), stop);
      for (const size_t end = next + count; next < end;) arrivals[next++].set_value(has_arrived);
    }
  });
}

}  // namespace opgrid
