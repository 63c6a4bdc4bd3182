#include "shared/base/fair_semaphore.h"

#include <gtest/gtest.h>

#include <atomic>
#include <optional>
#include <thread>

namespace opgrid {
namespace {

using namespace std::chrono_literals;

TEST(FairSemaphoreTest, GivesNoMorePlacesThanItHas) {
  FairSemaphore semaphore(2);
  const FairSemaphore::Permit first(semaphore, 0ms);
  std::optional<FairSemaphore::Permit> second(std::in_place, semaphore, 0ms);
  EXPECT_TRUE(first.granted() && second->granted());
  EXPECT_FALSE(FairSemaphore::Permit(semaphore, 1ms).granted());
  std::stop_source stopped;
  stopped.request_stop();
  EXPECT_FALSE(FairSemaphore::Permit(semaphore, stopped.get_token()).granted());

  // Those who gave up have neither left a place nor kept their turn.
  second.reset();
  const FairSemaphore::Permit third(semaphore, 0ms);
  EXPECT_TRUE(third.granted());
  EXPECT_FALSE(FairSemaphore::Permit(semaphore, 0ms).granted());
}

TEST(FairSemaphoreTest, AThreadThatComesBackAtOnceDoesNotPassOneThatWaits) {
  FairSemaphore semaphore(1);
  std::optional<FairSemaphore::Permit> held(std::in_place, semaphore, 0ms);
  std::atomic<bool> served = false;
  const std::jthread waiter([&](const std::stop_token& stop) {
    const FairSemaphore::Permit permit(semaphore, stop);
    served = permit.granted();
  });
  while (semaphore.Waiting() == 0) std::this_thread::yield();
  held.emplace(semaphore, std::stop_token());
  EXPECT_TRUE(served);
}

}  // namespace
}  // namespace opgrid
