#include "worker/judging/batch_judge.h"

#include <gmock/gmock.h>

#include <deque>
#include <map>

#include "shared/results/verdict.h"
#include "tests/support/expected.h"

namespace opgrid {
namespace {

using enum v1::Verdict;
using testing::ElementsAre;
using testing::HasSubstr;

/// A toolchain that gives each model its scripted results in turn, and then passes it.
class ScriptedTool : public BoardAccess {
 public:
  std::unique_ptr<Runner> MakeRunner(const JudgeContext& /*context*/) override {
    return std::make_unique<Process>(*this, ++processes_);
  }
  std::string Software(const Toolchain& /*toolchain*/) override { return ""; }

  /// By a trial's first output. The control's is "y".
  std::map<std::string, std::deque<v1::Result>> script;
  /// "NAME in PROCESS", in order.
  std::vector<std::string> runs;

 private:
  class Process : public Runner {
   public:
    Process(ScriptedTool& tool, int number) : tool_(tool), number_(number) {}

    Expected<Answer> Run(const Task& task, const std::stop_token& /*stop*/) override {
      const std::string& name = task.trial.outputs(0).name();
      tool_.runs.push_back(std::format("{} in {}", name == "y" ? "control" : name, number_));
      Answer answer{.result = MakeResult(VERDICT_PASS, ""), .is_judged = true};
      if (auto& results = tool_.script[name]; !results.empty()) {
        answer.result = results.front();
        results.pop_front();
      }
      return answer;
    }
    bool IsAlive() const override { return true; }

   private:
    ScriptedTool& tool_;
    const int number_;
  };

  int processes_ = 0;
};

class BatchJudgeTest : public testing::Test {
 protected:
  BatchJudgeTest() {
    Must(judge.CheckControl({}));
    tool.runs.clear();
  }

  void Script(const std::string& name, std::initializer_list<v1::Verdict> verdicts) {
    for (const v1::Verdict verdict : verdicts) tool.script[name].push_back(MakeResult(verdict, ""));
  }

  Expected<> JudgeAll(std::initializer_list<const char*> names) {
    for (const char* name : names) {
      v1::Trial& trial = batch.emplace_back().trial;
      trial.set_model(Must(blobs.Put(name)));
      trial.add_outputs()->set_name(name);
    }
    return judge.JudgeBatch(batch, {});
  }

  ScratchFolder folder = TestFolder();
  BlobStore blobs = Must(BlobStore::Open(folder.path() / "blobs"));
  Toolchain toolchain =
      Must(Toolchain::Choose({.name = "npu", .version = "1", .command = {"npu"}}, "", ""));
  ScriptedTool tool;
  BatchJudge judge{{toolchain, blobs, folder.path(), &tool}};
  std::vector<Assignment> batch;
};

TEST_F(BatchJudgeTest, PassesNeedNoCheck) {
  Must(JudgeAll({"a", "b"}));
  EXPECT_THAT(tool.runs, ElementsAre("a in 1", "b in 1"));
  EXPECT_EQ(batch[1].result->verdict(), VERDICT_PASS);
}

TEST_F(BatchJudgeTest, AMismatchIsRepeatedInANewProcessAndFollowedByTheControl) {
  Script("a", {VERDICT_MISMATCH, VERDICT_MISMATCH});
  Must(JudgeAll({"a", "b"}));
  EXPECT_THAT(tool.runs, ElementsAre("a in 1", "a in 2", "b in 1", "control in 1"));
  EXPECT_EQ(batch[0].result->verdict(), VERDICT_MISMATCH);
  EXPECT_FALSE(batch[0].result->flaky());
}

TEST_F(BatchJudgeTest, AFindingThatDoesNotRepeatStandsAsFlaky) {
  Script("a", {VERDICT_CRASH, VERDICT_PASS});
  Must(JudgeAll({"a"}));
  EXPECT_EQ(batch[0].result->verdict(), VERDICT_CRASH);
  EXPECT_TRUE(batch[0].result->flaky());
}

TEST_F(BatchJudgeTest, AFindingThatCannotBeConfirmedIsAnError) {
  Script("a", {VERDICT_CRASH, VERDICT_ERROR});
  Must(JudgeAll({"a"}));
  EXPECT_EQ(batch[0].result->verdict(), VERDICT_ERROR);
}

TEST_F(BatchJudgeTest, ATryThatTheMachineDisturbedIsThrownAway) {
  Script("a", {VERDICT_CRASH});
  tool.script["a"].front().set_transient(true);
  Must(JudgeAll({"a"}));
  EXPECT_EQ(batch[0].result->verdict(), VERDICT_PASS);
  EXPECT_FALSE(batch[0].result->flaky());
}

TEST_F(BatchJudgeTest, TheRefusalsOfAProcessThatWentBadAreTriedAgain) {
  Script("a", {VERDICT_UNSUPPORTED});
  Script("y", {VERDICT_UNSUPPORTED});
  Must(JudgeAll({"a"}));
  EXPECT_THAT(tool.runs, ElementsAre("a in 1", "control in 1", "control in 2", "a in 3"));
  EXPECT_EQ(batch[0].result->verdict(), VERDICT_PASS);
}

TEST_F(BatchJudgeTest, AToolchainThatFailsItsControlBlamesNoOperator) {
  Script("a", {VERDICT_UNSUPPORTED});
  Script("y", {VERDICT_UNSUPPORTED, VERDICT_UNSUPPORTED});
  EXPECT_THAT(ErrorOf(JudgeAll({"a", "b"})), HasSubstr("failed its control"));
  EXPECT_FALSE(batch[0].result);
  EXPECT_EQ(batch[1].result->verdict(), VERDICT_PASS);
}

}  // namespace
}  // namespace opgrid
