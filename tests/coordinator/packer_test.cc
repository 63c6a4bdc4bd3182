#include "coordinator/followups/packer.h"

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "tests/coordinator/fake_answers.h"

namespace opgrid {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;
using testing::UnorderedElementsAre;

/// A case's trial is named after its operator, and a pack's is "Abs+Cos+Exp".
class PackerTest : public testing::Test {
 protected:
  static constexpr auto kWholePack = "Abs+Cos+Exp+Log+Neg+Sin+Tan+Tanh";

  PackerTest() {
    answers.abilities.set_pack_size(32);
    v1::Model& model = *answers.plan.add_models();
    for (const std::string& op : MembersOf(kWholePack)) {
      v1::Case& one = *answers.plan.add_cases();
      one.set_id(op);
      one.set_trial(op);
      model.add_nodes()->set_case_id(op);
    }
    answers.derive = [](const v1::Derivation& request) {
      v1::Derived derived;
      v1::Pack& pack = *derived.mutable_packs()->add_packs();
      pack.set_trial(Join(request.packing().trials(), "+"));
      for (const std::string& trial : request.packing().trials()) {
        v1::PackMember& member = *pack.add_members();
        member.set_trial(trial);
        member.set_prefix("in_" + trial + "_");
        member.add_ops(trial);
      }
      return derived;
    };
    answers.run = [this](const std::string& trial) { return Compile(trial); };
  }

  static std::vector<std::string> MembersOf(const std::string& trial) {
    return absl::StrSplit(trial, '+');
  }

  /// A case in `refused` stops its whole pack. Any other verdict is that of its branch.
  v1::Result Compile(const std::string& trial) const {
    v1::Result result = MakeResult(v1::VERDICT_PASS, "");
    const std::vector<std::string> members = MembersOf(trial);
    for (const std::string& op : members) {
      if (refused.contains(op)) return MakeResult(v1::VERDICT_UNSUPPORTED, refused.at(op));
      v1::Result own = MakeResult(verdicts.contains(op) ? verdicts.at(op) : v1::VERDICT_PASS, "");
      if (members.size() == 1) return own;
      *result.add_branches() = own;
    }
    return result;
  }

  /// By operator. A case that is still waiting is left out.
  std::map<std::string, v1::Result> RunAll() {
    Packer packer("npu@1", answers.context);
    for (const v1::Case& one : answers.plan.cases()) {
      EXPECT_TRUE(IsNotYet(packer.Run(one, one.trial(), false)));
    }
    packer.Dispatch();
    std::map<std::string, v1::Result> results;
    for (const v1::Case& one : answers.plan.cases()) {
      if (auto result = packer.Run(one, one.trial(), false)) results[one.id()] = *result;
    }
    return results;
  }

  FakeAnswers answers;
  /// With the tool's message.
  std::map<std::string, std::string> refused;
  std::map<std::string, v1::Verdict> verdicts;
};

TEST_F(PackerTest, OneJobAnswersEveryCaseThatWorks) {
  const auto results = RunAll();
  EXPECT_THAT(answers.asked, ElementsAre(kWholePack));
  ASSERT_EQ(results.size(), 8);
  for (const auto& [op, result] : results) {
    EXPECT_EQ(result.verdict(), v1::VERDICT_PASS);
    EXPECT_TRUE(result.packed());
  }
}

TEST_F(PackerTest, NoCaseRunsAloneWhileItsPackIsOutstanding) {
  answers.run = [](const std::string& /*trial*/) { return NotYet(); };
  EXPECT_TRUE(RunAll().empty());
  EXPECT_THAT(answers.asked, ElementsAre(kWholePack));
}

TEST_F(PackerTest, AWrongBranchCountsOnlyOnceItIsWrongAlone) {
  verdicts["Log"] = v1::VERDICT_MISMATCH;
  const auto results = RunAll();
  EXPECT_THAT(answers.asked, ElementsAre(kWholePack, "Log"));
  EXPECT_EQ(results.at("Log").verdict(), v1::VERDICT_MISMATCH);
  EXPECT_FALSE(results.at("Log").packed());
}

TEST_F(PackerTest, TheOperatorThatAMessageNamesIsTakenOut) {
  refused["Tan"] = "Tan is not supported";
  const auto results = RunAll();
  EXPECT_THAT(answers.asked,
              UnorderedElementsAre(kWholePack, "Abs+Cos+Exp+Log+Neg+Sin+Tanh", "Tan"));
  EXPECT_EQ(results.at("Tan").verdict(), v1::VERDICT_UNSUPPORTED);
  EXPECT_TRUE(results.at("Tanh").packed());
}

TEST_F(PackerTest, APackThatFailsWithoutAHintIsHalvedAndBlamesNoNeighbour) {
  refused["Cos"] = "internal error";
  const auto results = RunAll();
  EXPECT_THAT(answers.asked, Contains("Neg+Sin+Tan+Tanh"));
  EXPECT_THAT(answers.asked, Not(Contains("Sin")));
  ASSERT_EQ(results.size(), 8);
  for (const auto& [op, result] : results) {
    EXPECT_EQ(result.verdict(), op == "Cos" ? v1::VERDICT_UNSUPPORTED : v1::VERDICT_PASS) << op;
  }
}

TEST_F(PackerTest, AFallbackIsCheckedWithoutItsNeighboursOnlyWhereContextMatters) {
  verdicts["Exp"] = v1::VERDICT_FALLBACK;
  EXPECT_TRUE(RunAll().at("Exp").packed());
  answers.abilities.set_context_sensitive(true);
  EXPECT_FALSE(RunAll().at("Exp").packed());
}

TEST_F(PackerTest, AnErrorOfThePackSendsItsCasesAlone) {
  answers.run = [this](const std::string& trial) {
    return trial == kWholePack ? MakeResult(v1::VERDICT_ERROR, "disk full") : Compile(trial);
  };
  const auto results = RunAll();
  EXPECT_EQ(answers.asked.size(), 9);
  EXPECT_EQ(results.at("Abs").verdict(), v1::VERDICT_PASS);
}

}  // namespace
}  // namespace opgrid
