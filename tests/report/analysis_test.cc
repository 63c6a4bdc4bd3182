#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <format>
#include <map>
#include <string>
#include <vector>

#include "report/analysis/advice.h"
#include "report/analysis/comparison.h"
#include "report/analysis/history.h"
#include "report/analysis/outcome.h"
#include "report/analysis/ranking.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Words = std::vector<std::string>;

struct Row {
  /// A model's ends in .onnx. A case's is its operator too.
  std::string key;
  /// One for each toolchain. "-" is an empty cell.
  Words verdicts;
  /// A model's.
  Words cases;
};

v1::Report Matrix(const Words& toolchains, const std::vector<Row>& rows) {
  v1::Report report;
  report.mutable_run()->set_state(v1::RUN_STATE_FINISHED);
  for (const std::string& toolchain : toolchains) report.add_columns()->set_toolchain(toolchain);
  for (const auto& [key, verdicts, cases] : rows) {
    const bool is_model = key.ends_with(".onnx");
    if (is_model) {
      v1::Model& model = *report.mutable_plan()->add_models();
      model.set_name(key);
      for (const std::string& id : cases) model.add_nodes()->set_case_id(id);
    } else {
      v1::Case& one = *report.mutable_plan()->add_cases();
      one.set_id(key);
      one.set_op(key);
    }
    for (int index = 0; index < report.columns_size(); ++index) {
      v1::Column& column = *report.mutable_columns(index);
      if (const auto verdict = FromWord<v1::Verdict>(verdicts.at(index))) {
        (*(is_model ? column.mutable_models() : column.mutable_cases()))[key] =
            MakeResult(*verdict, "");
      }
    }
  }
  return report;
}

v1::Result& CaseResult(v1::Report& report, const std::string& id) {
  return report.mutable_columns(0)->mutable_cases()->at(id);
}

Words Keys(const google::protobuf::RepeatedPtrField<v1::CellChange>& changes) {
  Words keys;
  for (const v1::CellChange& change : changes) keys.push_back(Subject::Of(change).key);
  return keys;
}

ExitStatus StatusAgainst(const v1::Report& baseline, v1::Report report) {
  *report.mutable_comparison() = Compare(baseline, report);
  return StatusOf(report);
}

TEST(Comparison, ClassifiesEveryTransition) {
  // Down: the old verdict. Across: the new one. Both are in the enum's order.
  constexpr std::array kTable = {
      "...RRRR..",  // absent
      "..RRRRRcc",  // pass
      ".F.RRRRcc",  // fallback
      ".FF.ccccc",  // unsupported
      ".FFc.cccc",  // mismatch
      ".FFcc.ccc",  // crash
      ".FFccc.cc",  // timeout
      ".cccccc.c",  // inconclusive
      ".ccccccc.",  // error
  };
  ASSERT_EQ(kTable.size(), v1::Verdict_ARRAYSIZE);
  for (int before = 0; before < v1::Verdict_ARRAYSIZE; ++before) {
    std::string row;
    for (int after = 0; after < v1::Verdict_ARRAYSIZE; ++after) {
      const Transition transition =
          Classify(static_cast<v1::Verdict>(before), static_cast<v1::Verdict>(after));
      row += ".RFc"[static_cast<int>(transition)];
    }
    EXPECT_EQ(row, kTable.at(before)) << v1::Verdict_Name(before);
  }
}

TEST(Comparison, PairsByIdThenWithTheVersionThatOneWouldUpgradeFrom) {
  const v1::Report baseline =
      Matrix({"cv@4.10.0", "cv@4.6.0", "cv@4.9.0", "npu@1:a+int8", "npu@1:b"}, {});
  const std::map<std::string, std::string> partners = {{"cv@4.6.0", "cv@4.6.0"},
                                                       {"cv@4.13.0", "cv@4.10.0"},
                                                       {"cv@4.9.1", "cv@4.9.0"},
                                                       {"cv@4.5.0", "cv@4.6.0"},
                                                       {"npu@2:a+int8", "npu@1:a+int8"},
                                                       {"npu@1:a", ""},
                                                       {"npu@2:b+int8", ""},
                                                       {"cvx@4.6.0", ""}};
  for (const auto& [toolchain, partner] : partners) {
    EXPECT_EQ(Compare(baseline, Matrix({toolchain}, {})).pairings(0).old_toolchain(), partner)
        << toolchain;
  }
}

TEST(Comparison, KnownFailuresAndCasesThatAreGoneFailNothing) {
  const v1::Report baseline =
      Matrix({"t@1"}, {{"Known", {"crash"}}, {"Other", {"crash"}}, {"Gone", {"pass"}}});
  const v1::Report report =
      Matrix({"t@2"}, {{"Known", {"crash"}}, {"Other", {"mismatch"}}, {"New", {"fallback"}}});
  EXPECT_EQ(StatusAgainst(baseline, report), ExitStatus::kClean);
  EXPECT_THAT(Keys(Compare(baseline, report).changed()), ElementsAre("Other"));
}

TEST(Comparison, AToolchainWithNoPartnerCannotHideItsFindings) {
  const v1::Comparison comparison =
      Compare(Matrix({"a@1"}, {{"Conv", {"crash"}}}), Matrix({"b@1"}, {{"Conv", {"crash"}}}));
  EXPECT_THAT(Keys(comparison.regressions()), ElementsAre("Conv"));
  EXPECT_THAT(comparison.notes(), ElementsAre(HasSubstr("no version of b")));
}

TEST(Comparison, APassThatCannotBeJudgedOutranksRegressions) {
  const v1::Report baseline = Matrix({"t@1"}, {{"Conv", {"pass"}}, {"Relu", {"pass"}}});
  for (const char* verdict : {"inconclusive", "error", "-"}) {
    const v1::Report report = Matrix({"t@1"}, {{"Conv", {"crash"}}, {"Relu", {verdict}}});
    EXPECT_THAT(Keys(Compare(baseline, report).unjudged()), ElementsAre("Relu")) << verdict;
    EXPECT_EQ(StatusAgainst(baseline, report), ExitStatus::kIncomplete) << verdict;
  }
}

TEST(Comparison, SaysWhenTheBaselineCouldNotJudgeAFinding) {
  const v1::Comparison comparison =
      Compare(Matrix({"t@1"}, {{"Conv", {"error"}}}), Matrix({"t@1"}, {{"Conv", {"crash"}}}));
  EXPECT_THAT(comparison.regressions(), IsEmpty());
  EXPECT_THAT(comparison.notes(), ElementsAre(HasSubstr("may hide a regression")));
}

TEST(Comparison, ARenamedModelKeepsItsPastUnlessItIsAnotherFile) {
  v1::Report baseline = Matrix({"t@1"}, {{"old.onnx", {"crash"}, {"Conv"}}});
  v1::Report report = Matrix({"t@1"}, {{"new.onnx", {"crash"}, {"Conv"}}});
  EXPECT_THAT(Compare(baseline, report).regressions(), IsEmpty());

  baseline.mutable_plan()->mutable_models(0)->set_trial("weights");
  report.mutable_plan()->mutable_models(0)->set_trial("other weights");
  EXPECT_THAT(Keys(Compare(baseline, report).regressions()), ElementsAre("new.onnx"));
}

TEST(Comparison, DoubtsARegressionThatTheToolchainMayNotHaveCaused) {
  v1::Report baseline = Matrix({"t@1"}, {{"Conv", {"pass"}}});
  v1::Report report = Matrix({"t@1"}, {{"Conv", {"mismatch"}}});
  const auto caveat = [&] { return Compare(baseline, report).regressions(0).caveat(); };
  EXPECT_EQ(caveat(), "");
  CaseResult(baseline, "Conv").set_evidence(v1::EVIDENCE_SIMULATED);
  EXPECT_EQ(caveat(), "the values of the pass were not checked");
  CaseResult(baseline, "Conv").set_evidence(v1::EVIDENCE_COMPILED);
  CaseResult(report, "Conv").set_evidence(v1::EVIDENCE_ON_BOARD);
  EXPECT_EQ(caveat(), "the pass was only compiled");
  CaseResult(report, "Conv").set_flaky(true);
  EXPECT_THAT(caveat(), HasSubstr("flaky"));
  baseline.mutable_plan()->mutable_cases(0)->set_data("from a.onnx");
  report.mutable_plan()->mutable_cases(0)->set_data("from b.onnx");
  EXPECT_THAT(caveat(), HasSubstr("weights or inputs changed"));
}

TEST(History, GoesByVersionAndPassesOverWhatWasNotJudged) {
  const v1::Report report =
      Matrix({"t@4.10", "t@4.6", "t@5.0", "t@4.9", "t@5.1"},
             {{"Conv", {"mismatch", "pass", "pass", "inconclusive", "crash"}},
              {"Gemm", {"pass", "unsupported", "pass", "crash", "pass"}},
              {"Relu", {"fallback", "fallback", "fallback", "fallback", "error"}}});
  const auto summarise = [&](const std::string& id) {
    const History history = HistoryOf(FamiliesOf(report).front(), {.key = id});
    return Words{history.first_bad, history.first_fixed, history.newest_working};
  };
  EXPECT_THAT(summarise("Conv"), ElementsAre("t@4.10", "t@5.0", "t@5.0"));
  EXPECT_THAT(summarise("Gemm"), ElementsAre("t@4.6", "t@4.10", "t@5.1"));
  EXPECT_THAT(summarise("Relu"), ElementsAre("", "", "t@5.0"));

  const v1::Comparison steps = CompareSuccessiveVersions(report);
  ASSERT_THAT(Keys(steps.regressions()), ElementsAre("Conv", "Conv"));
  EXPECT_EQ(steps.regressions(0).old_toolchain(), "t@4.6");
  EXPECT_EQ(steps.regressions(0).new_toolchain(), "t@4.10");
}

TEST(Ranking, ACauseIgnoresSizesButNotTypesOrStatuses) {
  const auto reason = [](std::string_view message) {
    return ReasonOf(MakeResult(v1::VERDICT_UNSUPPORTED, message));
  };
  EXPECT_EQ(reason("axis 2 of [1 x 8] is too long"), reason("axis -1 of [4, 5, 6] is too long"));
  EXPECT_NE(reason("no kernel for int8"), reason("no kernel for int64"));
  EXPECT_NE(reason("it exited with status 1"), reason("it exited with status 2"));
}

TEST(Ranking, AFindingThatAloneHoldsUpAModelOutranksAWidespreadOne) {
  v1::Report report = Matrix({"t@1"}, {{"Harmless", {"mismatch"}},
                                       {"Wide", {"crash"}},
                                       {"Twin", {"crash"}},
                                       {"Lone", {"crash"}},
                                       {"a.onnx", {"crash"}, {"Wide", "Twin"}},
                                       {"b.onnx", {"crash"}, {"Wide", "Twin"}},
                                       {"c.onnx", {"crash"}, {"Wide", "Lone"}},
                                       {"d.onnx", {"crash"}, {"Lone", "Lone"}},
                                       {"e.onnx", {"pass"}, {"Harmless"}}});
  const auto ranking = [&] {
    Words lines;
    for (const Blocker& blocker : RankFindings(report.plan(), report.columns(0))) {
      lines.push_back(std::format("{} {} {}",
                                  blocker.cases.empty() ? "whole" : blocker.cases[0]->op(),
                                  blocker.unblocks.size(), blocker.blocks.size()));
    }
    return lines;
  };
  EXPECT_THAT(ranking(), ElementsAre("Lone 1 2", "Wide 0 3", "Twin 0 2", "Harmless 0 0"));

  report.mutable_columns(0)->mutable_models()->at("d.onnx").mutable_culprit()->add_ops("Pad");
  EXPECT_THAT(ranking(),
              ElementsAre("Wide 0 3", "Twin 0 2", "Lone 0 2", "whole 0 1", "Harmless 0 0"));
}

TEST(Advice, SaysYesOnlyWhenNothingBreaksAndThatIsKnown) {
  using enum Advice::Answer;
  const auto answer = [](const Words& one_case, const Words& whole) {
    return AdviseOnUpgrades(Matrix({"t@1", "t@2"}, {{"Conv", one_case}, {"m.onnx", whole}}))
        .at(0)
        .answer;
  };
  EXPECT_EQ(answer({"crash", "pass"}, {"crash", "crash"}), kYes);
  EXPECT_EQ(answer({"pass", "crash"}, {"pass", "pass"}), kWithCare);
  EXPECT_EQ(answer({"pass", "pass"}, {"pass", "fallback"}), kNo);
  EXPECT_EQ(answer({"pass", "error"}, {"pass", "pass"}), kUnknown);
  EXPECT_EQ(answer({"error", "pass"}, {"error", "crash"}), kUnknown);
}

}  // namespace
}  // namespace opgrid
