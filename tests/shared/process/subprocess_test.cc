#include "shared/process/subprocess.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "shared/process/bounded_log.h"
#include "tests/support/expected.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;
using enum Exit::Cause;
using testing::ElementsAre;

struct Ran {
  Exit exit;
  std::vector<std::string> lines;
};

Command Shell(const std::string& script) { return {.arguments = {"sh", "-c", script}}; }

Ran RunCommand(const Command& command, std::chrono::milliseconds timeout = 60s) {
  Ran ran;
  ran.exit = Must(RunToEnd(command, timeout, {}, [&](auto line) { ran.lines.emplace_back(line); }));
  return ran;
}

bool IsRunning(const std::string& pid) { return kill(std::stoi(pid), 0) == 0; }

TEST(Subprocess, MergesBothOutputsInOrder) {
  const Ran ran = RunCommand(Shell(R"(echo a; printf 'b\r\n' >&2; printf c)"));
  EXPECT_TRUE(ran.exit.Succeeded());
  EXPECT_THAT(ran.lines, ElementsAre("a", "b", "c"));
}

TEST(Subprocess, TellsASignalFromAStatusFromAFailedLaunch) {
  EXPECT_EQ(RunCommand(Shell("kill -SEGV $$")).exit.Describe(), "was killed by SIGSEGV");
  EXPECT_EQ(RunCommand(Shell("exit 11")).exit.Describe(), "exited with status 11");
  EXPECT_EQ(RunCommand(Shell("exit 127")).exit.cause, kStatus);
  EXPECT_EQ(RunCommand({.arguments = {"opgrid-no-such-program"}}).exit.cause, kLaunch);
}

TEST(Subprocess, EndsADaemonThatLeftTheProcessGroup) {
  const Ran ran = RunCommand(Shell("setsid sleep 100 & echo $!"));
  EXPECT_TRUE(ran.exit.Succeeded());
  EXPECT_FALSE(IsRunning(ran.lines.at(0)));
}

TEST(Subprocess, TimesOutOnAFloodAndOnSilence) {
  EXPECT_EQ(Must(RunToEnd(Shell("yes"), 200ms, {}, [](auto) {})).cause, kTimeout);
  EXPECT_EQ(RunCommand(Shell("exec >&- 2>&-; trap '' TERM; sleep 100"), 200ms).exit.cause,
            kTimeout);
}

TEST(Subprocess, CountsTheMemoryOfDescendants) {
  Command command = Shell("(head -c 300000000 /dev/zero; sleep 100) | tail -c 300000000 | wc");
  command.memory_limit = 64 << 20;
  EXPECT_EQ(RunCommand(command).exit.cause, kMemory);
}

TEST(Subprocess, CountsPagesThatForksShareOnce) {
  Command command{
      .arguments = {
          "bash", "-c",
          R"(printf -v big '%20000000s' ''; for _ in {1..20}; do (sleep 1; true) & done; wait)"}};
  command.memory_limit = 200 << 20;
  EXPECT_TRUE(RunCommand(command).exit.Succeeded());
}

TEST(Subprocess, HoldsAConversationLongerThanAPipe) {
  Subprocess echo = Must(Subprocess::Start({.arguments = {"cat"}}));
  for (const std::string& sent : {std::string(1 << 20, 'x'), std::string("short")}) {
    echo.Send(sent + "\n");
    std::string heard;
    EXPECT_FALSE(echo.ReadLines(60s, {}, [&](std::string_view line) {
      heard = line;
      return false;
    }));
    EXPECT_TRUE(heard == sent);
  }
}

TEST(Subprocess, AStopRequestGivesItsGraceFirst) {
  Command command = Shell("trap 'echo tidied; exit' TERM; echo ready; sleep 100 & wait");
  command.grace = 60s;
  std::stop_source stop;
  std::vector<std::string> lines;
  const Exit exit = Must(RunToEnd(command, 60s, stop.get_token(), [&](std::string_view line) {
    lines.emplace_back(line);
    stop.request_stop();
  }));
  EXPECT_EQ(exit.cause, kStopped);
  EXPECT_THAT(lines, ElementsAre("ready", "tidied"));
}

TEST(BoundedLog, KeepsBothEndsOfAFlood) {
  BoundedLog log(12);
  for (int number = 10; number < 100; ++number) log.AddLine(std::to_string(number));
  EXPECT_EQ(log.Text(), "10\n11\n\n[opgrid left out 258 bytes here]\n98\n99\n");
  EXPECT_EQ(log.LastLine(), "99");
}

}  // namespace
}  // namespace opgrid
