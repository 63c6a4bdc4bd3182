#pragma once

#include <gtest/gtest.h>

#include <string>
#include <thread>
#include <vector>

#include "coordinator/runs/farm.h"
#include "shared/base/locations.h"
#include "shared/process/subprocess.h"
#include "shared/results/verdict.h"
#include "tests/support/expected.h"

namespace opgrid {

inline constexpr auto kTool = "tool@1";

/// A farm's state on a real Redis of its own.
class FarmFixture : public testing::Test {
 protected:
  FarmFixture() {
    for (int tries = 0; !farm.state.CheckFormat() && tries < 2000; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

  static v1::Offer Ready(const std::string& toolchain, const std::string& fingerprint = "f1") {
    v1::Offer offer;
    offer.set_toolchain(toolchain);
    offer.set_fingerprint(fingerprint);
    return offer;
  }

  /// Returns whether the result was accepted.
  bool Complete(const Lease& lease, const v1::Result& result) {
    return Must(farm.queue.Complete({{lease.token, &result}})).empty();
  }

  bool Complete(const Lease& lease, v1::Verdict verdict) {
    return Complete(lease, MakeResult(verdict, ""));
  }

  ScratchFolder folder = TestFolder();
  RedisUrl url{.socket = folder.path() / "redis.sock"};
  Subprocess redis = Must(Subprocess::Start(
      {.arguments = {ProgramPath("redis-server"), "--port", "0", "--unixsocket", url.socket},
       .folder = folder.path(),
       .environment = {{"LC_ALL", "C"}}}));
  Farm farm{url, Must(BlobStore::Open(folder.path() / "blobs")), {.lease = std::chrono::hours(1)}};
};

}  // namespace opgrid
