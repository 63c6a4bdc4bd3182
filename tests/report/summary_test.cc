#include "report/summary/summary.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "report/analysis/outcome.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Traits = std::vector<std::pair<std::string, std::string>>;

class ReportTest : public testing::Test {
 protected:
  ReportTest() {
    report.mutable_run()->set_state(v1::RUN_STATE_FINISHED);
    column.set_toolchain("tool@1");
    model.set_name("m.onnx");
    SetWholeModel(v1::VERDICT_PASS);
  }

  void SetWholeModel(v1::Verdict verdict) {
    (*column.mutable_models())["m.onnx"] = Checked(verdict, "");
  }

  static v1::Result Checked(v1::Verdict verdict, std::string_view message) {
    v1::Result result = MakeResult(verdict, message);
    result.set_checked(v1::CHECKED_VALUES);
    return result;
  }

  void AddCase(const std::string& op, const Traits& traits, v1::Verdict verdict,
               std::string_view message = "") {
    v1::Case& added = *report.mutable_plan()->add_cases();
    added.set_id(std::format("id{}", report.plan().cases_size()));
    added.set_op(op);
    for (const auto& [name, value] : traits) {
      v1::Trait& trait = *added.add_traits();
      trait.set_name(name);
      trait.set_value(value);
    }
    v1::Node& node = *model.add_nodes();
    node.set_name("node_" + added.id());
    node.set_case_id(added.id());
    (*column.mutable_cases())[added.id()] = Checked(verdict, message);
  }

  std::string Summary(bool everything = false) const {
    return RenderSummary(report, {}, everything);
  }

  v1::Report report;
  v1::Column& column = *report.add_columns();
  v1::Model& model = *report.mutable_plan()->add_models();
};

TEST_F(ReportTest, NamesTheAttributeAndNotTheShapeThatSetsFailuresApart) {
  AddCase("Conv", {{"input 0 shape", "[1]"}, {"group", "1"}}, v1::VERDICT_PASS);
  AddCase("Conv", {{"input 0 shape", "[2]"}, {"group", "1"}, {"dilations", "[2]"}},
          v1::VERDICT_UNSUPPORTED, "bad dilation 2");
  AddCase("Conv", {{"input 0 shape", "[2]"}, {"group", "1"}, {"dilations", "[5]"}},
          v1::VERDICT_UNSUPPORTED, "bad dilation 5");

  EXPECT_THAT(Summary(), HasSubstr("Conv: unsupported on tool@1 (2 cases, such as id2)\n"
                                   "  when   dilations is [2] or [5] (passes with unset)\n"
                                   "  nodes  m.onnx: node_id2, node_id3\n"
                                   "  says   bad dilation 2\n"));
}

TEST_F(ReportTest, FindsTwoTraitsThatFailOnlyTogether) {
  AddCase("Conv", {{"group", "1"}, {"strides", "2"}}, v1::VERDICT_PASS);
  AddCase("Conv", {{"group", "8"}, {"strides", "1"}}, v1::VERDICT_PASS);
  AddCase("Conv", {{"group", "8"}, {"strides", "2"}}, v1::VERDICT_MISMATCH);
  EXPECT_THAT(Summary(), HasSubstr("group and strides are 8 and 2"));
}

TEST_F(ReportTest, ACoincidenceIsNoRule) {
  AddCase("Pad", {{"producer", "a"}, {"opset", "11"}, {"input 0 shape", "[1]"}}, v1::VERDICT_PASS);
  AddCase("Pad", {{"producer", "b"}, {"opset", "13"}, {"input 0 shape", "[2]"}}, v1::VERDICT_CRASH);
  AddCase("Add", {{"input 0 type", "float32"}}, v1::VERDICT_PASS);
  AddCase("Add", {{"input 0 type", "int64"}}, v1::VERDICT_CRASH);
  EXPECT_THAT(Summary(), Not(HasSubstr("when")));
}

TEST_F(ReportTest, OnlyATestedEdgeChoosesBetweenTwoRules) {
  AddCase("Conv", {{"group", "1"}, {"strides", "1"}}, v1::VERDICT_PASS);
  AddCase("Conv", {{"group", "8"}, {"strides", "2"}}, v1::VERDICT_CRASH);
  EXPECT_THAT(Summary(), Not(HasSubstr("when")));
  v1::Edge& edge = *column.mutable_cases()->at("id2").mutable_edge_search()->add_edges();
  edge.set_trait("strides");
  EXPECT_THAT(Summary(), HasSubstr("when   strides is 2 (passes with 1)"));
  edge.set_trait("input 0 shape");
  EXPECT_THAT(Summary(), Not(HasSubstr("when")));
}

TEST_F(ReportTest, AToolsWordsGetTheUsersNameForTheNode) {
  AddCase("Pad", {}, v1::VERDICT_UNSUPPORTED, "'node_0' and my_node_0 are refused");
  model.mutable_nodes(0)->set_name(R"(a\1)");
  EXPECT_THAT(Summary(), HasSubstr(R"('a\1' and my_node_0 are refused)"));
}

TEST_F(ReportTest, KeepsDifferentCausesOfOneOperatorApart) {
  AddCase("Pad", {}, v1::VERDICT_UNSUPPORTED, "no such mode");
  AddCase("Pad", {}, v1::VERDICT_UNSUPPORTED, "pads must be constant");
  EXPECT_THAT(Summary(), HasSubstr("says   no such mode"));
  EXPECT_THAT(Summary(), HasSubstr("says   pads must be constant"));
}

TEST_F(ReportTest, PassingCasesDoNotVouchForTheirModel) {
  AddCase("Relu", {}, v1::VERDICT_PASS);
  SetWholeModel(v1::VERDICT_CRASH);
  EXPECT_THAT(Summary(), ContainsRegex("m.onnx +tool@1 +no +crash"));
  EXPECT_THAT(Summary(), HasSubstr("no single case has this failure"));
  EXPECT_EQ(StatusOf(report), ExitStatus::kFindings);
}

TEST_F(ReportTest, SaysWhatItCutToFitTheScreen) {
  for (int op = 0; op < 9; ++op) AddCase(std::format("Op{}", op), {}, v1::VERDICT_CRASH, "boom");
  EXPECT_THAT(Summary(), HasSubstr("and 3 more causes"));
  EXPECT_THAT(Summary(), Not(HasSubstr("Op8: crash")));
  EXPECT_THAT(Summary(true), HasSubstr("Op8: crash"));
}

TEST_F(ReportTest, NamesAndMessagesCannotDriveTheTerminal) {
  AddCase("Op\x1b[2J", {{"mode", "\x1b[H"}}, v1::VERDICT_CRASH, "\x1b]0;owned\a");
  model.mutable_nodes(0)->set_name("\x1b[1A");
  model.add_notes("\x1b[5m\x1b[K");
  EXPECT_THAT(Summary(true), Not(HasSubstr("\x1b")));
}

TEST_F(ReportTest, IncompleteOutranksFindings) {
  AddCase("Relu", {}, v1::VERDICT_FALLBACK);
  AddCase("Tanh", {}, v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(StatusOf(report), ExitStatus::kClean);
  AddCase("Conv", {}, v1::VERDICT_TIMEOUT);
  EXPECT_EQ(StatusOf(report), ExitStatus::kFindings);
  AddCase("Gemm", {}, v1::VERDICT_ERROR);
  EXPECT_EQ(StatusOf(report), ExitStatus::kIncomplete);
}

TEST_F(ReportTest, AToolchainThatJudgedNothingLeavesTheRunIncomplete) {
  *report.add_columns() = column;
  SetWholeModel(v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(StatusOf(report), ExitStatus::kIncomplete);
}

}  // namespace
}  // namespace opgrid
