#include "coordinator/replay/derivations.h"

#include <gtest/gtest.h>

#include <atomic>
#include <list>
#include <thread>

#include "shared/planning/graph_child.h"
#include "tests/support/expected.h"

namespace opgrid {
namespace {

TEST(DerivationsTest, WaitsForAPlaceAmongTheGraphChildren) {
  std::list<FairSemaphore::Permit> others;
  while (others.emplace_back(GraphChildren(), std::chrono::milliseconds(0)).granted()) {
  }
  const ScratchFolder folder = TestFolder();
  const BlobStore blobs = Must(BlobStore::Open(folder.path()));
  Derivations derivations(blobs, "run");
  std::ignore = derivations.Ask({});

  std::atomic<bool> is_done = false;
  std::jthread deriver([&] {
    Must(derivations.Fulfil({}));
    is_done = true;
  });
  while (!is_done && GraphChildren().Waiting() == 0) std::this_thread::yield();
  EXPECT_FALSE(is_done);
  others.clear();
  deriver.join();
  EXPECT_FALSE(derivations.HasMissing());
}

}  // namespace
}  // namespace opgrid
