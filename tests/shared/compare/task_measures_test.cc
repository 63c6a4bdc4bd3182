#include "shared/compare/task_measures.h"

#include <gmock/gmock.h>

#include "shared/compare/all_samples.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Measure = v1::TaskMeasure;
using testing::DoubleNear;
using testing::FieldsAre;
using testing::HasSubstr;

constexpr Agreement kNotTaken{-1, -1};

Agreement Take(Measure::Kind kind, const std::vector<int64_t>& shape, std::vector<double> want,
               std::vector<double> got, std::vector<double> mask = {}, int classes = 0) {
  Measure measure;
  measure.set_kind(kind);
  measure.set_threshold(0.25);
  measure.set_classes(classes);
  return TakeMeasure(measure, {shape, std::move(want), std::move(got), std::move(mask)})
      .value_or(kNotTaken);
}

TEST(TaskMeasureTest, TopClassesAreOnTheLastAxisOrTheChannelsOfAMap) {
  EXPECT_THAT(Take(Measure::KIND_TOP1, {2, 3}, {1, 5, 2, 9, 0, 0}, {0, 9, 8, 0, 1, 0}),
              FieldsAre(1, 2));
  EXPECT_THAT(Take(Measure::KIND_TOP1, {1, 3, 1, 1}, {1, 5, 2}, {0, 9, 8}), FieldsAre(1, 1));
  const std::vector<double> want = {0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0};
  const std::vector<double> got = {2, 1, 3, 0, 1, 0, 0, 1, 0, 0, 1, 0};
  EXPECT_THAT(Take(Measure::KIND_TOP1, {1, 2, 2, 3}, want, got), FieldsAre(3, 4));
  EXPECT_THAT(Take(Measure::KIND_TOP1, {1, 3, 2, 2}, want, got), FieldsAre(2, 4));
  EXPECT_THAT(Take(Measure::KIND_TOP1, {1, 4, 3, 1}, want, got), FieldsAre(-1, -1));
}

TEST(TaskMeasureTest, TokensThatTheMaskHidesAreNotPartOfAnEmbedding) {
  const std::vector<double> want = {1, 0, 0, 1};
  const std::vector<double> got = {2, 0, 0, -2};
  EXPECT_THAT(Take(Measure::KIND_COSINE, {1, 2, 2}, want, got), FieldsAre(0, 1));
  EXPECT_THAT(Take(Measure::KIND_COSINE, {1, 2, 2}, want, got, {1, 0}), FieldsAre(1, 1));
  EXPECT_THAT(Take(Measure::KIND_COSINE, {1, 4}, want, {0, 0, 0, 0}), FieldsAre(0, 1));
}

TEST(TaskMeasureTest, ATenthOfNoiseIs20Decibels) {
  EXPECT_THAT(Take(Measure::KIND_SNR_DB, {2}, {3, 4}, {3.3, 4.4}),
              FieldsAre(DoubleNear(20, 1e-9), 1));
  EXPECT_THAT(Take(Measure::KIND_SNR_DB, {2}, {0, 0}, {1, 1}), FieldsAre(-1, -1));
}

/// These rows, and empty ones up to ten.
std::vector<double> TenRows(std::vector<double> rows, size_t columns) {
  rows.resize(10 * columns);
  return rows;
}

TEST(TaskMeasureTest, ADetectionCountsOnceAndOnlyInItsPlaceAndClass) {
  const auto compare = [](std::vector<double> got) {
    // The second row is the first again, and the third is under the threshold.
    const std::vector<double> want = {10,  10, 8, 8,  0.9, 1, 0, 11,  10,  8, 8,
                                      0.8, 1,  0, 50, 50,  8, 8, 0.4, 0.5, 0};
    return Take(Measure::KIND_DETECTIONS, {1, 10, 7}, TenRows(want, 7), TenRows(std::move(got), 7),
                {}, 2);
  };
  EXPECT_THAT(compare({11, 11, 8, 8, 0.5, 1, 0}), FieldsAre(1, 1));
  EXPECT_THAT(compare({10, 10, 8, 8, 0.9, 0, 1}), FieldsAre(0, 1));
  EXPECT_THAT(compare({15, 10, 8, 8, 0.9, 1, 0}), FieldsAre(0, 1));
  EXPECT_THAT(compare({10, 10, 8, 8, 0.9, 1, 0, 50, 50, 8, 8, 0.9, 1, 0}), FieldsAre(1, 2));
}

TEST(TaskMeasureTest, ALayoutInDoubtNeedsTheCountOfClasses) {
  // No objectness: the first of two classes is absent.
  const std::vector<double> plain = TenRows({10, 10, 8, 8, 0, 0.9}, 6);
  const std::vector<double> none(60);
  EXPECT_THAT(Take(Measure::KIND_DETECTIONS, {1, 10, 6}, plain, none), FieldsAre(-1, -1));
  EXPECT_THAT(Take(Measure::KIND_DETECTIONS, {1, 10, 6}, plain, none, {}, 2), FieldsAre(0, 1));
  // One class, and then a keypoint.
  std::vector<double> pose(60, 8);
  std::ranges::fill(std::span(pose).subspan(40, 10), 0.9);
  std::vector<double> erased = pose;
  std::ranges::fill(std::span(erased).subspan(40, 10), 0);
  EXPECT_THAT(Take(Measure::KIND_DETECTIONS, {1, 6, 10}, pose, erased), FieldsAre(-1, -1));
  EXPECT_THAT(Take(Measure::KIND_DETECTIONS, {1, 6, 10}, pose, erased, {}, 1), FieldsAre(0, 1));
}

TEST(TaskMeasureTest, ATableOfDecidedBoxesHasCornersAndAClass) {
  const std::vector<double> want = TenRows({100, 100, 110, 110, 0.9, 0}, 6);
  EXPECT_THAT(
      Take(Measure::KIND_DETECTIONS, {1, 10, 6}, want, TenRows({100, 100, 110, 110, 0.9, 0.01}, 6)),
      FieldsAre(1, 1));
  EXPECT_THAT(
      Take(Measure::KIND_DETECTIONS, {1, 10, 6}, want, TenRows({108, 100, 118, 110, 0.9, 0}, 6)),
      FieldsAre(0, 1));
}

class AllSamplesTest : public testing::Test {
 protected:
  AllSamplesTest() { trial.add_outputs()->set_name("y"); }

  void Add(v1::Verdict verdict, double error, Agreement agreement = {}) {
    const std::string name = std::to_string(results.size());
    results.empty() ? trial.set_sample_name(name) : trial.add_more_samples()->set_name(name);
    v1::Result& result = results.emplace_back(MakeResult(verdict, "its message"));
    result.set_stage(v1::STAGE_COMPARE);
    result.set_checked(v1::CHECKED_VALUES);
    (*result.mutable_measures())["error"] = error;
    result.mutable_samples()->set_agreed(agreement.agreed);
    result.mutable_samples()->set_compared(agreement.compared);
  }

  v1::Result MergeBy(Measure::Kind kind, double bound) {
    trial.mutable_measure()->set_kind(kind);
    trial.mutable_measure()->set_bound(bound);
    return MergeSamples(trial, results);
  }

  v1::Trial trial;
  std::vector<v1::Result> results;
};

TEST_F(AllSamplesTest, OneWrongSampleIsAMismatch) {
  Add(v1::VERDICT_PASS, 0.01);
  Add(v1::VERDICT_MISMATCH, 0.5);
  Add(v1::VERDICT_PASS, 0.02);
  const v1::Result merged = MergeSamples(trial, results);
  EXPECT_EQ(merged.message(), "wrong on 1 of 3 samples; on '1', its message");
  EXPECT_EQ(merged.measures().at("error"), 0.5);
  EXPECT_EQ(merged.measures().at("typical_error"), 0.02);
}

TEST_F(AllSamplesTest, AShareIsPooled) {
  Add(v1::VERDICT_PASS, 0.1, {9, 9});
  Add(v1::VERDICT_PASS, 0.1, {0, 1});
  EXPECT_EQ(MergeBy(Measure::KIND_DETECTIONS, 0.9).verdict(), v1::VERDICT_PASS);
  const v1::Result merged = MergeBy(Measure::KIND_DETECTIONS, 0.95);
  EXPECT_THAT(merged.message(), HasSubstr("for 90%, and the bound is 95%"));
  EXPECT_EQ(merged.samples().worst(), "1");
}

TEST_F(AllSamplesTest, TheLowestCosineCounts) {
  Add(v1::VERDICT_PASS, 0.1, {0.98, 1});
  Add(v1::VERDICT_PASS, 0.2, {1, 1});
  const v1::Result merged = MergeBy(Measure::KIND_COSINE, 0.985);
  EXPECT_EQ(merged.verdict(), v1::VERDICT_MISMATCH);
  EXPECT_EQ(merged.samples().worst(), "0");
}

TEST_F(AllSamplesTest, AnotherOutputThatIsUncheckedExcusesNoMeasure) {
  Add(v1::VERDICT_PASS, 2, {-1, 1});
  results[0].set_checked(v1::CHECKED_SHAPE);
  EXPECT_EQ(MergeBy(Measure::KIND_COSINE, 0.99).verdict(), v1::VERDICT_MISMATCH);
}

TEST_F(AllSamplesTest, SamplesWithNothingToDetectProveNothing) {
  Add(v1::VERDICT_PASS, 0.9);
  EXPECT_EQ(MergeBy(Measure::KIND_DETECTIONS, 0.9).verdict(), v1::VERDICT_INCONCLUSIVE);
}

}  // namespace
}  // namespace opgrid
