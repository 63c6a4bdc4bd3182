#include "coordinator/store/news.h"

#include <optional>
#include <thread>

#include "tests/coordinator/farm_fixture.h"

namespace opgrid {
namespace {

bool HasHeard(News::Listener& listener) { return listener.Wait({}, {}); }

TEST(News, JobsWakeOneListenerWhoPassesThemOn) {
  News news;
  const std::string topic = News::OfJobs("queue");
  std::optional<News::Listener> first(std::in_place, news, std::set{topic});
  News::Listener second(news, {topic});
  News::Listener elsewhere(news, {News::OfJobs("other")});

  news.Announce(topic);
  EXPECT_TRUE(HasHeard(*first));
  EXPECT_FALSE(HasHeard(second));
  first->PassOn();
  first.reset();
  EXPECT_TRUE(HasHeard(second));
  EXPECT_FALSE(HasHeard(elsewhere));
}

using NewsTest = FarmFixture;

TEST_F(NewsTest, EveryListenerHearsOfAnotherCoordinatorsChange) {
  News news;
  News::Listener first(news, {News::kRuns});
  News::Listener second(news, {News::kRuns});
  RedisConnection connection = Must(RedisConnection::Open(url));
  const std::jthread relay(
      [&](const std::stop_token& stop) { Must(news.Relay(connection, stop)); });

  // The relay may not have subscribed yet.
  v1::Run run;
  int runs = 0;
  do {
    ASSERT_LT(++runs, 100);
    run.set_id(std::to_string(runs));
    Must(farm.runs.Create(run, ""));
  } while (!first.Wait({}));
  EXPECT_TRUE(HasHeard(second));
}

}  // namespace
}  // namespace opgrid
