#include "coordinator/fixing/fix_search.h"

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "tests/coordinator/fake_answers.h"

namespace opgrid {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A model is a list of operators, and its trial is "model Relu Expand". A case's is "case Relu".
class FixSearchTest : public testing::Test {
 protected:
  FixSearchTest() {
    answers.run = [this](const std::string& trial) {
      for (const std::string& op : WordsOf(trial)) {
        if (refused.contains(op)) return MakeResult(v1::VERDICT_UNSUPPORTED, "no " + op);
      }
      return MakeResult(v1::VERDICT_PASS, "");
    };
    answers.derive = [this](const v1::Derivation& request) { return Rewrite(request); };
  }

  static std::vector<std::string> WordsOf(const std::string& trial) {
    return absl::StrSplit(trial, ' ');
  }

  static v1::Plan PlanOf(const std::string& trial) {
    v1::Plan plan;
    v1::Model& model = *plan.add_models();
    model.set_trial(trial);
    for (const std::string& op : WordsOf(trial) | std::views::drop(1)) {
      v1::Node& node = *model.add_nodes();
      node.set_path(std::to_string(model.nodes_size() - 1));
      node.set_op(op);
      node.set_case_id(op);
      v1::Case& one = *plan.add_cases();
      one.set_id(op);
      one.set_op(op);
      one.set_trial("case " + op);
    }
    return plan;
  }

  v1::Derived Rewrite(const v1::Derivation& request) const {
    v1::Derived derived;
    derived.set_obstacle("it does not apply");
    if (!request.has_rewriting()) return derived;
    const v1::RewriteStep& step = request.rewriting().steps(0);
    if (!brings_in.contains(step.rewrite())) return derived;
    std::vector<std::string> words = WordsOf(request.trial());
    for (const std::string& path : step.paths())
      words.at(std::stoi(path) + 1) = brings_in.at(step.rewrite());
    derived.set_trial(Join(words, " "));
    v1::Rewritten rewritten;
    *rewritten.mutable_plan() = PlanOf(derived.trial());
    *rewritten.add_applied()->mutable_step() = step;
    derived.set_rewritten(Must(answers.blobs.PutMessage(rewritten)));
    return derived;
  }

  Eventually<> Search(const std::string& trial) {
    answers.plan = PlanOf(trial);
    column.set_toolchain("npu@1");
    for (const v1::Case& one : answers.plan.cases()) {
      (*column.mutable_cases())[one.id()] = answers.run(one.trial()).value();
    }
    fix.emplace(column, answers.context);
    search.emplace(*fix, TRY(fix->Open(answers.plan.models(0))));
    return search->Run();
  }

  std::vector<std::string> KeptRewrites() const {
    std::vector<std::string> names;
    for (const KeptStep& kept : search->current().steps) {
      names.push_back(kept.applied.step().rewrite());
    }
    return names;
  }

  FakeAnswers answers;
  v1::Column column;
  std::set<std::string> refused;
  /// By rewrite: the operator that it puts in a node's place. Others decline.
  std::map<std::string, std::string> brings_in = {{"expand-to-concat", "Concat"},
                                                  {"expand-to-mul", "Mul"}};
  std::optional<FixContext> fix;
  std::optional<FixSearch> search;
};

TEST_F(FixSearchTest, AModelThatWorksIsLeftAlone) {
  EXPECT_TRUE(Search("model Relu Expand"));
  EXPECT_THAT(KeptRewrites(), IsEmpty());
  EXPECT_EQ(fix->jobs(), 0);
}

TEST_F(FixSearchTest, ThePreferredRewriteThatCuresIsKept) {
  refused = {"Expand"};
  EXPECT_TRUE(Search("model Relu Expand"));
  EXPECT_THAT(KeptRewrites(), ElementsAre("expand-to-concat"));
  EXPECT_EQ(search->current().model().trial(), "model Relu Concat");
}

TEST_F(FixSearchTest, ARewriteThatBringsInAFailureMakesWayForTheNext) {
  refused = {"Expand", "Concat"};
  EXPECT_TRUE(Search("model Relu Expand"));
  EXPECT_THAT(KeptRewrites(), ElementsAre("expand-to-mul"));
}

TEST_F(FixSearchTest, WhatARewriteBringsInIsRewrittenInItsTurn) {
  refused = {"Tile", "Expand"};
  brings_in["tile-to-concat"] = "Expand";
  EXPECT_TRUE(Search("model Tile"));
  EXPECT_THAT(KeptRewrites(), ElementsAre("tile-to-concat", "expand-to-concat"));
}

TEST_F(FixSearchTest, ARewriteThatTheUserForbidsIsNotTried) {
  refused = {"Expand"};
  answers.submission.mutable_fix()->add_without("expand-to-concat");
  EXPECT_TRUE(Search("model Expand"));
  EXPECT_THAT(KeptRewrites(), ElementsAre("expand-to-mul"));
}

TEST_F(FixSearchTest, WhatStaysBrokenListsEachRewriteWithItsReason) {
  refused = {"Expand", "Concat"};
  brings_in.erase("expand-to-mul");
  EXPECT_TRUE(Search("model Expand"));
  const std::vector<v1::Remainder> remainders = search->ListRemainders(search->current()).value();
  ASSERT_EQ(remainders.size(), 1);
  EXPECT_THAT(remainders[0].attempts(),
              ElementsAre("expand-to-concat: its Concat is then unsupported: no Concat",
                          "drop-no-op: it does not apply", "no-op-to-negs: it does not apply",
                          "to-reshape: it does not apply", "expand-to-mul: it does not apply"));
}

TEST_F(FixSearchTest, ASpentBudgetEndsTheSearchAndKeepsWhatItGained) {
  refused = {"Expand", "Tile"};
  brings_in["tile-to-concat"] = "Concat";
  answers.submission.mutable_fix()->set_budget(3);
  const Eventually<> outcome = Search("model Expand Tile");
  ASSERT_FALSE(outcome || IsNotYet(outcome));
  EXPECT_THAT(outcome.error().failure->message, HasSubstr("budget of 3 jobs"));
  EXPECT_THAT(KeptRewrites(), ElementsAre("expand-to-concat"));
}

TEST_F(FixSearchTest, AMissingAnswerIsWaitedForAndIsNoFailure) {
  refused = {"Expand"};
  answers.derive = [](const v1::Derivation& /*request*/) { return NotYet(); };
  EXPECT_TRUE(IsNotYet(Search("model Expand")));
}

}  // namespace
}  // namespace opgrid
