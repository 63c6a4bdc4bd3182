#include "coordinator/runs/run_driver.h"

#include <gmock/gmock.h>

#include <ranges>

#include "coordinator/runs/head_start.h"
#include "coordinator/runs/matrix.h"
#include "coordinator/runs/run_requests.h"
#include "shared/toolchain_id/toolchain_id.h"
#include "tests/coordinator/farm_fixture.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const std::string kReference(kSecondOpinionToolchain);

/// A run of one model with one case, already sharded.
class RunDriverTest : public FarmFixture {
 protected:
  RunDriverTest() {
    v1::Trial trial;
    trial.add_outputs()->set_name("y");
    single_case.set_id("case");
    single_case.set_trial(Must(farm.blobs.PutMessage(trial)));
    trial.set_whole_model(true);
    model.set_name("model.onnx");
    model.set_trial(Must(farm.blobs.PutMessage(trial)));
  }

  void Submit() {
    v1::Submission submission;
    submission.add_toolchains(kTool);
    submission.set_no_reduce(true);
    submission.add_models()->set_digest(model.trial());
    run = Must(SubmitRun(farm, submission, ""));
    Must(farm.runs.SetPlan(run, Must(farm.blobs.PutMessage(plan))));
    driver.emplace(farm, run);
  }

  void Register(const std::string& id, const std::vector<v1::Offer>& offers) {
    v1::Worker worker;
    worker.set_id(id);
    worker.mutable_offers()->Assign(offers.begin(), offers.end());
    Must(farm.workers.Register(worker));
  }

  bool Advance() { return Must(driver->Advance(now, {})); }

  std::vector<Lease> Acquire(const std::string& toolchain = kTool) {
    return Must(farm.queue.Acquire({"", toolchain, "f1"}, "worker", 10));
  }

  /// The whole model passes, and the case gives other outputs than expected.
  void SubmitAndMismatch() {
    Submit();
    Advance();
    v1::Result mismatch = MakeResult(v1::VERDICT_MISMATCH, "wrong");
    mismatch.add_outputs()->set_name("y");
    mismatch.mutable_outputs(0)->mutable_value()->mutable_tensor()->set_data("what it gave");
    const std::vector<Lease> leases = Acquire();
    Complete(leases.at(0), v1::VERDICT_PASS);
    Complete(leases.at(1), mismatch);
  }

  /// The reference's verdicts: against the expected outputs, then against the toolchain's.
  v1::Result AfterOpinion(const std::vector<v1::Verdict>& verdicts) {
    v1::Offer coarse = Ready(kTool);
    coarse.mutable_abilities()->set_precision(v1::PRECISION_FLOAT16);
    Register("worker", {coarse, Ready(kReference)});
    SubmitAndMismatch();
    for (const auto [round, verdict] : std::views::enumerate(verdicts)) {
      EXPECT_FALSE(Advance());
      const Lease lease = Acquire(kReference).at(0);
      const auto trial = Must(farm.blobs.ReadMessage<v1::Trial>(lease.trial));
      EXPECT_EQ(trial.outputs(0).value().tensor().data() == "what it gave", round == 1);
      EXPECT_EQ(trial.precision() == v1::PRECISION_FLOAT16, round == 1);
      Complete(lease, verdict);
    }
    EXPECT_TRUE(Advance());
    return CaseResult();
  }

  v1::Report Report() { return Must(ReportRun(farm, Must(FindRun(farm, run)))); }
  v1::Result CaseResult() { return Report().columns(0).cases().at("case"); }
  v1::Result ModelResult() { return Report().columns(0).models().at("model.onnx"); }

  v1::Plan plan;
  v1::Case& single_case = *plan.add_cases();
  v1::Model& model = *plan.add_models();
  std::string run;
  std::optional<RunDriver> driver;
  RunDriver::Clock::time_point now;
};

TEST_F(RunDriverTest, ANewDriverTakesOverWithoutRepeatingWork) {
  Register("worker", {Ready(kTool)});
  Submit();
  EXPECT_FALSE(Advance());
  const std::vector<Lease> leases = Acquire();
  Complete(leases.at(0), v1::VERDICT_CRASH);
  EXPECT_TRUE(Report().columns(0).cases().empty());

  driver.emplace(farm, run);
  EXPECT_FALSE(Advance());
  EXPECT_TRUE(Acquire().empty());
  Complete(leases.at(1), v1::VERDICT_PASS);
  EXPECT_TRUE(Advance());

  EXPECT_EQ(ModelResult().verdict(), v1::VERDICT_CRASH);
  EXPECT_EQ(CaseResult().verdict(), v1::VERDICT_PASS);
  EXPECT_EQ(Report().run().findings(), 1);
}

TEST_F(RunDriverTest, WorkThatBeganDuringShardingIsNotRepeated) {
  Submit();
  v1::Submission submission;
  submission.add_toolchains(kTool);
  HeadStart head_start(farm, run, submission);
  Must(head_start.Queue(plan));
  EXPECT_TRUE(Acquire().empty());

  Register("worker", {Ready(kTool)});
  Must(head_start.Queue(plan));
  Must(head_start.Queue(plan));
  const std::vector<Lease> leases = Acquire();
  ASSERT_EQ(leases.size(), 2);
  for (const Lease& lease : leases) Complete(lease, v1::VERDICT_PASS);
  EXPECT_TRUE(Advance());
  EXPECT_EQ(Report().run().toolchains(0).jobs(), 2);
}

TEST_F(RunDriverTest, AMismatchWhoseSecondOpinionIsCancelledIsNoFinding) {
  Register("worker", {Ready(kTool), Ready(kReference)});
  SubmitAndMismatch();
  EXPECT_FALSE(Advance());
  Must(farm.runs.Cancel(run));
  EXPECT_TRUE(Advance());
  EXPECT_EQ(CaseResult().verdict(), v1::VERDICT_ERROR);
}

TEST_F(RunDriverTest, LargerCasesAreQueuedFirst) {
  v1::Trial trial;
  trial.set_model("large");
  v1::Case& large = *plan.add_cases();
  large.set_id("large");
  large.set_trial(Must(farm.blobs.PutMessage(trial)));
  large.set_bytes(1000);
  Register("worker", {Ready(kTool)});
  Submit();
  Advance();
  EXPECT_THAT(Acquire() | std::views::transform(&Lease::trial) | std::ranges::to<std::vector>(),
              testing::ElementsAre(model.trial(), large.trial(), single_case.trial()));
}

TEST_F(RunDriverTest, WaitsForAWorkerUntilItsPatienceEnds) {
  Submit();
  EXPECT_FALSE(Advance());
  EXPECT_TRUE(Must(DescribeRun(farm, Must(FindRun(farm, run)))).toolchains(0).unserved());
  now += farm.settings.patience - 1s;
  EXPECT_FALSE(Advance());
  now += 1s;
  EXPECT_TRUE(Advance());
  EXPECT_EQ(CaseResult().message(), "no worker offered tool@1 for 10m");
}

TEST_F(RunDriverTest, AFailedControlEndsTheRunOnlyIfNoWorkerIsFitForLong) {
  v1::Offer unfit = Ready(kTool);
  unfit.set_fault("no licence");
  Register("broken", {unfit});
  Register("sound", {Ready(kTool)});
  Submit();
  EXPECT_FALSE(Advance());

  Register("sound", {unfit});
  EXPECT_FALSE(Advance());
  EXPECT_EQ(Must(DescribeRun(farm, Must(FindRun(farm, run)))).toolchains(0).unserved_reason(),
            "no worker offers tool@1: no licence");
  now += farm.settings.patience - 1s;
  EXPECT_FALSE(Advance());
  // A worker that only comes and goes does not renew the patience.
  Register("sound", {Ready(kTool)});
  EXPECT_FALSE(Advance());
  Register("sound", {unfit});
  EXPECT_FALSE(Advance());
  now += 1s;
  EXPECT_TRUE(Advance());
  EXPECT_EQ(CaseResult().verdict(), v1::VERDICT_ERROR);
  EXPECT_EQ(CaseResult().message(), "no licence");
}

TEST_F(RunDriverTest, AColumnBeginsAgainWhenItsToolchainHasChanged) {
  Farm quick{url, farm.blobs, {.lease = 30s}};
  Register("worker", {Ready(kTool)});
  Submit();
  driver.emplace(quick, run);
  Advance();
  const std::vector<Lease> old = Acquire();
  Complete(old.at(0), v1::VERDICT_PASS);

  Register("worker", {Ready(kTool, "f2")});
  EXPECT_FALSE(Advance());
  now += quick.settings.lease;
  EXPECT_FALSE(Advance());
  EXPECT_FALSE(Complete(old.at(1), v1::VERDICT_PASS));
  for (const Lease& lease : Must(farm.queue.Acquire({"", kTool, "f2"}, "worker", 10))) {
    Complete(lease, v1::VERDICT_CRASH);
  }
  EXPECT_TRUE(Advance());
  EXPECT_EQ(ModelResult().verdict(), v1::VERDICT_CRASH);
  EXPECT_EQ(CaseResult().verdict(), v1::VERDICT_CRASH);
  EXPECT_EQ(Report().run().toolchains(0).restarts(), 1);
  driver.reset();
}

TEST_F(RunDriverTest, CancellingKeepsWhatIsFinished) {
  Register("worker", {Ready(kTool)});
  Submit();
  Advance();
  Complete(Acquire().at(0), v1::VERDICT_PASS);
  Must(farm.runs.Cancel(run));

  EXPECT_TRUE(Advance());
  EXPECT_EQ(Report().run().state(), v1::RUN_STATE_CANCELLED);
  EXPECT_EQ(ModelResult().verdict(), v1::VERDICT_PASS);
  EXPECT_EQ(CaseResult().verdict(), v1::VERDICT_ERROR);
}

TEST_F(RunDriverTest, NoToolchainIsBlamedForAnInvalidFile) {
  model.set_defect("two nodes write 'y'");
  Register("worker", {Ready(kTool)});
  Submit();
  Advance();
  for (const Lease& lease : Acquire()) Complete(lease, v1::VERDICT_UNSUPPORTED);
  Advance();

  EXPECT_EQ(ModelResult().verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_THAT(ModelResult().message(), HasSubstr("two nodes write 'y'"));
  EXPECT_EQ(CaseResult().verdict(), v1::VERDICT_UNSUPPORTED);
}

TEST_F(RunDriverTest, AMismatchThatBothReferencesSeeIsConfirmed) {
  const v1::Result result = AfterOpinion({v1::VERDICT_PASS});
  EXPECT_EQ(result.verdict(), v1::VERDICT_MISMATCH);
  EXPECT_EQ(result.second_opinion(), v1::SECOND_OPINION_CONFIRMED);
}

TEST_F(RunDriverTest, AMismatchThatTheSecondReferenceSharesIsInconclusive) {
  EXPECT_EQ(AfterOpinion({v1::VERDICT_MISMATCH, v1::VERDICT_PASS}).verdict(),
            v1::VERDICT_INCONCLUSIVE);
}

TEST_F(RunDriverTest, ThreeDifferentAnswersConfirmNothing) {
  EXPECT_EQ(AfterOpinion({v1::VERDICT_MISMATCH, v1::VERDICT_MISMATCH}).verdict(),
            v1::VERDICT_INCONCLUSIVE);
}

TEST_F(RunDriverTest, AMismatchThatTheSecondReferenceCannotRunIsUnconfirmed) {
  const v1::Result result = AfterOpinion({v1::VERDICT_UNSUPPORTED});
  EXPECT_EQ(result.verdict(), v1::VERDICT_MISMATCH);
  EXPECT_EQ(result.second_opinion(), v1::SECOND_OPINION_UNCONFIRMED);
}

TEST_F(RunDriverTest, ARunDoesNotWaitForASecondReferenceThatNobodyOffers) {
  Register("worker", {Ready(kTool)});
  SubmitAndMismatch();
  EXPECT_TRUE(Advance());
  EXPECT_EQ(CaseResult().second_opinion(), v1::SECOND_OPINION_UNCONFIRMED);
  EXPECT_EQ(Report().run().errors(), 0);
}

TEST_F(RunDriverTest, ASecondReferenceThatIsKnownToBeWrongIsNotAsked) {
  single_case.set_second_opinion_fault("Softmax before opset 13");
  Register("worker", {Ready(kTool), Ready(kReference)});
  SubmitAndMismatch();
  EXPECT_TRUE(Advance());
  EXPECT_EQ(CaseResult().verdict(), v1::VERDICT_MISMATCH);
  EXPECT_EQ(CaseResult().second_opinion(), v1::SECOND_OPINION_SETTLED);
}

TEST_F(RunDriverTest, ASecondOpinionOutlastsTheRestartOfEveryWorker) {
  Register("worker", {Ready(kTool), Ready(kReference)});
  SubmitAndMismatch();
  Must(farm.workers.Remove("worker"));
  EXPECT_FALSE(Advance());

  Register("reborn", {Ready(kTool), Ready(kReference)});
  EXPECT_FALSE(Advance());
  Complete(Acquire(kReference).at(0), v1::VERDICT_PASS);
  EXPECT_TRUE(Advance());
  EXPECT_EQ(CaseResult().second_opinion(), v1::SECOND_OPINION_CONFIRMED);
}

TEST_F(RunDriverTest, AsksAgainForWhatRedisHasLost) {
  Register("worker", {Ready(kTool)});
  Submit();
  Advance();
  Must(farm.state.redis().Call({"EVAL",
                                "redis.call('DEL', unpack(redis.call('KEYS', 'opgrid:queue:*'))) "
                                "redis.call('DEL', unpack(redis.call('KEYS', 'opgrid:run:*:*')))",
                                "0"}));

  EXPECT_FALSE(Advance());
  for (const Lease& lease : Acquire()) Complete(lease, v1::VERDICT_PASS);
  EXPECT_TRUE(Advance());
  EXPECT_EQ(CaseResult().verdict(), v1::VERDICT_PASS);
}

TEST_F(RunDriverTest, ARunFailsOnlyWhenItsTroubleLasts) {
  Submit();
  const auto stored_plan = Must(farm.blobs.PathOf(Must(FindRun(farm, run)).plan));
  std::filesystem::remove(stored_plan);
  Must(WriteFile(stored_plan, "rot"));
  for (size_t tries = 1; tries < RunDriver::kMostFailures; ++tries) {
    EXPECT_FALSE(driver->Advance(now, {}).has_value());
  }
  EXPECT_TRUE(Advance());
  EXPECT_EQ(Report().run().state(), v1::RUN_STATE_FAILED);
  EXPECT_THAT(Report().run().failure(), HasSubstr(Must(FindRun(farm, run)).plan));
}

TEST_F(RunDriverTest, TheNodesOfAnOlderPlanTakeTheirCasesOperations) {
  v1::Plan older;
  single_case.set_operations(42);
  *older.add_cases() = single_case;
  older.add_models()->add_nodes()->set_case_id(single_case.id());
  older.mutable_models(0)->add_nodes()->set_folded(true);

  const v1::Plan plan = Must(ReadPlan(Must(farm.blobs.PutMessage(older)), farm.blobs));
  EXPECT_EQ(plan.models(0).nodes(0).operations(), 42);
  EXPECT_FALSE(plan.models(0).nodes(1).has_operations());
}

TEST_F(RunDriverTest, ARepeatedRequestMakesOneRun) {
  v1::Submission submission;
  submission.add_toolchains(kTool);
  submission.add_models()->set_digest(std::string(64, 'a'));
  EXPECT_THAT(ErrorOf(SubmitRun(farm, submission, "r")), HasSubstr("was not uploaded"));

  submission.mutable_models(0)->set_digest(model.trial());
  EXPECT_EQ(Must(SubmitRun(farm, submission, "r")), Must(SubmitRun(farm, submission, "r")));
  EXPECT_EQ(Must(farm.runs.List(RunStore::Which::kAll)).size(), 1);
}

}  // namespace
}  // namespace opgrid
