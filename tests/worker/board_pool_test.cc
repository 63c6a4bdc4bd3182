// The pool and the referee, on boards that exist only in memory.

#include <gmock/gmock.h>

#include <atomic>
#include <map>
#include <ranges>
#include <thread>

#include "shared/results/verdict.h"
#include "worker/boards/blame.h"
#include "worker/boards/pool.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

struct Device {
  std::atomic<bool> is_sick = false;
  std::atomic<bool> is_unplugged = false;
  std::atomic<bool> reset_cures = true;
  std::atomic<int> version = 1;
  std::atomic<int> boots = 0;
  std::atomic<int> resets = 0;
  std::atomic<int> users = 0;
  std::atomic<int> killings = 0;
};

/// A shipment's digest says what it does to the device.
class FakeBoard final : public Board {
 public:
  FakeBoard(Device& device, std::string name) : device_(device), name_(std::move(name)) {}

  Expected<> Claim() override { return {}; }

  Expected<> CheckHealth(const std::stop_token& /*stop*/) override {
    if (device_.is_unplugged) return Unavailable("no route");
    if (device_.is_sick) return Failed("too hot");
    return {};
  }

  Expected<> Load(const Payload& /*payload*/, const std::stop_token& /*stop*/) override {
    return {};
  }

  Expected<BoardReply> Run(const Payload& payload, const std::filesystem::path& /*folder*/,
                           const std::stop_token& /*stop*/) override {
    EXPECT_EQ(device_.users++, 0);
    std::this_thread::yield();
    --device_.users;
    if (payload.digest == "killer") {
      ++device_.killings;
      device_.is_sick = true;
    }
    if (payload.digest == "unplugger") device_.is_unplugged = true;
    if (device_.is_unplugged) return Unavailable("no route");
    return BoardReply{.device = name_,
                      .boot = std::to_string(device_.boots),
                      .software = std::to_string(device_.version),
                      .status = device_.is_sick ? "1" : "0"};
  }

  /// It mends a link without a reboot, as replugging does.
  Expected<> Reset(const std::stop_token& /*stop*/) override {
    ++device_.resets;
    device_.is_unplugged = false;
    if (device_.is_sick && device_.reset_cures) {
      ++device_.boots;
      device_.is_sick = false;
    }
    return {};
  }

 private:
  Device& device_;
  const std::string name_;
};

class BoardPoolTest : public testing::Test {
 protected:
  void Open(std::initializer_list<std::string> names,
            std::chrono::milliseconds boot_timeout = 1min) {
    std::vector<BoardSettings> boards;
    for (const std::string& name : names) {
      boards.push_back({.name = name,
                        .toolchains = {"npu@1"},
                        .reset = {"reset"},
                        .link_timeout = 15ms,
                        .boot_timeout = boot_timeout,
                        .recheck = 20ms});
    }
    pool_.emplace(
        boards,
        [&](const BoardSettings& board) {
          return std::make_unique<FakeBoard>(devices_[board.name], board.name);
        },
        [] {});
    pool_->SetControl("npu@1",
                      [](Board& board, const auto& stop) { return board.Run({}, {}, stop); });
    job_runner_.emplace(*pool_);
  }

  v1::Result Run(const std::string& name) {
    const auto judge = [](const BoardReply& reply) {
      const std::map<std::string, v1::Verdict> verdicts = {
          {"0", v1::VERDICT_PASS}, {"1", v1::VERDICT_UNSUPPORTED}, {"down", v1::VERDICT_CRASH}};
      return Answer{.result = MakeResult(verdicts.at(reply.status), reply.device)};
    };
    const Expected<Answer> answer = job_runner_->Run(
        {.toolchain = "npu@1", .name = name, .payload = {.digest = name}, .judge = judge}, {});
    return answer ? answer->result : MakeResult(v1::VERDICT_ERROR, answer.error().message);
  }

  void AwaitState(size_t board, v1::BoardState state) {
    while (pool_->Describe()[board].state() != state) std::this_thread::sleep_for(1ms);
  }

  std::map<std::string, Device> devices_;
  std::optional<BoardPool> pool_;
  std::optional<BoardJobRunner> job_runner_;
};

TEST_F(BoardPoolTest, AKillerAmongManyJobsIsTheOnlyOneBlamed) {
  Open({"a", "b", "c"});
  std::vector<std::jthread> slots(6);
  for (std::jthread& slot : slots) {
    slot = std::jthread([&] {
      for (int job = 0; job < 50; ++job) EXPECT_EQ(Run("harmless").verdict(), v1::VERDICT_PASS);
    });
  }
  EXPECT_EQ(Run("killer").verdict(), v1::VERDICT_CRASH);
  // Its confirmation takes down no more.
  EXPECT_EQ(Run("killer").verdict(), v1::VERDICT_CRASH);
  std::vector<int> killings;
  for (const Device& device : std::views::values(devices_)) killings.push_back(device.killings);
  EXPECT_THAT(killings, testing::UnorderedElementsAre(0, 1, 1));
}

TEST_F(BoardPoolTest, AKillerIsACrashEvenIfNoBoardComesBack) {
  devices_["a"].reset_cures = devices_["b"].reset_cures = false;
  Open({"a", "b"}, 10ms);
  EXPECT_EQ(Run("killer").verdict(), v1::VERDICT_CRASH);
  EXPECT_THAT(Run("harmless").message(), HasSubstr("every board is quarantined. a: too hot"));
  EXPECT_FALSE(pool_->Serves("npu@1"));
}

TEST_F(BoardPoolTest, ALinkThatIsLostEveryTimeIsAnErrorAndNoFinding) {
  Open({"a", "b"});
  const v1::Result result = Run("unplugger");
  EXPECT_EQ(result.verdict(), v1::VERDICT_ERROR);
  EXPECT_THAT(result.message(), HasSubstr("no route"));
}

TEST_F(BoardPoolTest, AQuarantinedBoardIsResetAgainAndTakenBack) {
  devices_["a"].is_sick = true;
  devices_["a"].reset_cures = false;
  Open({"a", "b"}, 10ms);
  AwaitState(0, v1::BOARD_STATE_QUARANTINED);
  EXPECT_EQ(Run("harmless").message(), "b");

  devices_["a"].reset_cures = true;
  while (Run("harmless").message() != "a") std::this_thread::sleep_for(1ms);
  EXPECT_GE(devices_["a"].resets, 2);
  EXPECT_EQ(pool_->Describe()[0].outages(), 1U);
}

TEST_F(BoardPoolTest, TheMajoritysSoftwareStaysUntilItsLastBoardIsReflashed) {
  devices_["a"].version = 2;
  Open({"a", "b", "c"});
  AwaitState(0, v1::BOARD_STATE_SET_ASIDE);
  EXPECT_EQ(pool_->Software("npu@1"), "1");

  devices_["b"].version = 2;
  for (int job = 0; job < 10; ++job) EXPECT_EQ(Run("harmless").message(), "c");
  EXPECT_EQ(pool_->Software("npu@1"), "1");

  devices_["c"].version = 2;
  EXPECT_EQ(Run("harmless").verdict(), v1::VERDICT_PASS);
  EXPECT_EQ(pool_->Software("npu@1"), "2");
}

}  // namespace
}  // namespace opgrid
