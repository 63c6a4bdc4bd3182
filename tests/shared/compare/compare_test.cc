#include <absl/strings/escaping.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <ranges>

#include "shared/compare/outputs.h"
#include "shared/tensors/layout.h"
#include "tests/support/expected.h"

namespace opgrid {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using Floats = std::vector<float>;

constexpr auto kPass = v1::VERDICT_PASS;
constexpr auto kMismatch = v1::VERDICT_MISMATCH;
constexpr auto kInconclusive = v1::VERDICT_INCONCLUSIVE;

/// Its `data` holds the bytes themselves, in hex, which LoadHex reads.
template <typename T>
v1::Value Make(std::string_view type, const std::vector<T>& values,
               std::vector<int64_t> shape = {}) {
  if (shape.empty()) shape = {std::ssize(values)};
  v1::Value value;
  v1::Tensor& tensor = *value.mutable_tensor();
  tensor.set_element_type(FindElementType(type)->code);
  tensor.mutable_shape()->Assign(shape.begin(), shape.end());
  tensor.set_data(absl::BytesToHexString(
      {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}));
  return value;
}

v1::Value Make(const Floats& values, std::vector<int64_t> shape = {}) {
  return Make("float32", values, std::move(shape));
}

Expected<std::string> LoadHex(const std::string& hex) {
  std::string bytes;
  if (!absl::HexStringToBytes(hex, &bytes)) return Failed("not hex");
  return bytes;
}

class CompareTest : public testing::Test {
 protected:
  Expected<Difference> Try(const v1::Value& expected, const v1::Value& actual) {
    *output.mutable_value() = expected;
    std::vector<v1::NamedValue> outputs(1);
    outputs[0].set_name(output.name());
    *outputs[0].mutable_value() = actual;
    return TRY(CompareOutputs(trial, LoadHex, outputs, LoadHex, precision)).difference;
  }

  v1::Verdict Judge(const v1::Value& expected, const v1::Value& actual) {
    return Must(Try(expected, actual)).verdict;
  }

  v1::Verdict Judge(const Floats& expected, const Floats& actual) {
    return Judge(Make(expected), Make(actual));
  }

  v1::Trial trial;
  v1::ExpectedOutput& output = *trial.add_outputs();
  v1::Precision precision = v1::PRECISION_FLOAT32;
};

TEST_F(CompareTest, Float32IsJudgedAsIfItWereFloat64) {
  std::mt19937 random(3);
  const auto pick = [&](const Floats& some) { return some[random() % some.size()]; };
  const Floats usual = {0, 1e-7F, 0.3F, -2, 70, 9000, -1e9F, 3e38F, INFINITY, NAN};
  const Floats factors = {1, 1, 1, 1, 1.0004F, 1.0009F, 1.0012F, 1.008F, 1.03F, -1, INFINITY};
  for (int round = 0; round < 3000; ++round) {
    precision = static_cast<v1::Precision>(1 + random() % 4);
    trial.set_whole_model(random() % 2 == 0);
    Floats expected(3);
    Floats actual(3);
    for (size_t at = 0; at < 3; ++at) actual[at] = (expected[at] = pick(usual)) * pick(factors);
    const auto widen = [](const Floats& values) {
      return Make("float64", std::vector<double>(values.begin(), values.end()));
    };
    const Difference fast = Must(Try(Make(expected), Make(actual)));
    const Difference plain = Must(Try(widen(expected), widen(actual)));
    ASSERT_EQ(fast.verdict, plain.verdict) << "in round " << round;
    ASSERT_EQ(fast.figures->elements_outside_tolerance(),
              plain.figures->elements_outside_tolerance());
    ASSERT_NEAR(fast.figures->cosine_similarity(), plain.figures->cosine_similarity(), 1e-9);
  }
}

TEST_F(CompareTest, Int32IsJudgedAsIfItWereInt64) {
  std::mt19937 random(4);
  const std::vector<int32_t> usual = {0, 1, -7, 9000, 1 << 24, INT32_MAX - 2};
  for (int round = 0; round < 1000; ++round) {
    precision = static_cast<v1::Precision>(1 + random() % 4);
    output.set_step(static_cast<double>(random() % 2));
    std::vector<int32_t> expected(3);
    std::vector<int32_t> actual(3);
    for (size_t at = 0; at < 3; ++at) {
      expected[at] = usual[random() % usual.size()];
      actual[at] = expected[at] + static_cast<int32_t>(random() % 3);
    }
    const auto widen = [](const std::vector<int32_t>& values) {
      return Make("int64", std::vector<int64_t>(values.begin(), values.end()));
    };
    const Difference fast = Must(Try(Make("int32", expected), Make("int32", actual)));
    const Difference plain = Must(Try(widen(expected), widen(actual)));
    ASSERT_EQ(fast.verdict, plain.verdict) << "in round " << round;
    ASSERT_EQ(fast.figures->elements_outside_tolerance(),
              plain.figures->elements_outside_tolerance());
  }
}

TEST_F(CompareTest, AProfileShowsWhichRowIsWrong) {
  const Floats expected(size_t{3} * 4 * 100, 1);
  Floats actual = expected;
  for (const int last_row : {300, 700, 1100}) std::fill_n(actual.begin() + last_row, 100, 1.5F);
  actual[799] = 9;
  output.set_name("y");

  const auto profile = *Must(Try(Make(expected, {3, 4, 100}), Make(actual, {3, 4, 100}))).profile;
  EXPECT_EQ(profile.output(), "y");
  EXPECT_THAT(profile.axes(0).wrong(), ElementsAre(100, 100, 100));
  EXPECT_THAT(profile.axes(1).wrong(), ElementsAre(0, 0, 0, 300));
  EXPECT_THAT(profile.axes(2).wrong(), AllOf(SizeIs(25), Each(12)));
  EXPECT_THAT(profile.stretches(), SizeIs(64));
  const auto worst = std::ranges::max(profile.stretches(), {}, &v1::ErrorStretch::error);
  EXPECT_EQ(worst.element(), 799);
  EXPECT_EQ(worst.expected(), 1);
  EXPECT_EQ(worst.actual(), 9);
  EXPECT_EQ(worst.wrong(), 2);
}

TEST_F(CompareTest, AProfileTellsAStrayNanFromAnExpectedOne) {
  const auto profile = *Must(Try(Make({NAN, 1, 2}), Make({NAN, NAN, 2}))).profile;
  EXPECT_EQ(profile.stretches(0).error(), 0);
  EXPECT_EQ(profile.stretches(1).error(), INFINITY);
  EXPECT_THAT(profile.axes(0).wrong(), ElementsAre(0, 1, 0));
}

TEST_F(CompareTest, OnlyAMismatchHasAProfile) {
  const auto profile = *Must(Try(Make({1, 2}), Make({1, 2, 3}))).profile;
  EXPECT_THAT(profile.expected_shape(), ElementsAre(2));
  EXPECT_THAT(profile.actual_shape(), ElementsAre(3));
  EXPECT_THAT(profile.stretches(), SizeIs(0));

  EXPECT_FALSE(Must(Try(Make({1, 2}), Make({1, 2}))).profile);
  output.set_fragile("a tie");
  EXPECT_FALSE(Must(Try(Make({1, 2}), Make({2, 1}))).profile);
}

TEST_F(CompareTest, ToleranceScalesWithTheReference) {
  EXPECT_EQ(Judge({1000, 0}, {1000.9F, 0.09F}), kPass);
  EXPECT_EQ(Judge({1000, 0}, {1000, 0.11F}), kMismatch);
  EXPECT_EQ(Judge({1000, 0}, {1001.2F, 0}), kMismatch);
  EXPECT_EQ(Judge({0, 0}, {0, 9e-7F}), kPass);
  EXPECT_EQ(Judge({1e-3F, 2e-3F}, {2e-3F, 1e-3F}), kMismatch);
}

TEST_F(CompareTest, AMaskDoesNotWidenTheTolerance) {
  for (const float mask : {-1e4F, -65504.0F, -1e9F, -3.4e38F}) {
    EXPECT_EQ(Judge({mask, 0.5F, 2}, {mask, 0.6F, 2}), kMismatch) << mask;
    EXPECT_EQ(Judge({mask, 0, 0}, {mask, 0.01F, 0}), kMismatch) << mask;
    EXPECT_EQ(Judge({mask, 0.5F, 2}, {mask * 0.9999F, 0.5F, 2}), kPass) << mask;
  }
  EXPECT_EQ(Judge({-2e9F, -1e9F, 1}, {-2e9F, -1e9F, 2}), kMismatch);
}

TEST_F(CompareTest, LargeValuesThatAreNoMaskDoWidenIt) {
  EXPECT_EQ(Judge({3e4F, 4000, 300, 20, 0}, {3e4F, 4000, 300, 20, 1}), kPass);
}

TEST_F(CompareTest, AWholeModelOfLargeValuesIsStillJudged) {
  precision = v1::PRECISION_FLOAT16;
  trial.set_whole_model(true);
  EXPECT_EQ(Judge({20000, -21000}, {0, 0}), kMismatch);
  EXPECT_EQ(Judge({20000, 0}, {0, 0}), kMismatch);
  EXPECT_EQ(Judge({20000, -21000}, {20300, -21000}), kPass);
}

TEST_F(CompareTest, NansAndInfinitiesMatchInPlace) {
  EXPECT_EQ(Judge({NAN, INFINITY, 1}, {NAN, INFINITY, 1}), kPass);
  EXPECT_EQ(Judge({NAN, 1}, {1, NAN}), kMismatch);
  EXPECT_EQ(Judge(Floats{INFINITY}, Floats{-INFINITY}), kMismatch);
  EXPECT_EQ(Judge({INFINITY, 1}, {INFINITY, 2}), kMismatch);
}

TEST_F(CompareTest, ShapesAgreeExceptForOnes) {
  const Floats six = {1, 2, 3, 4, 5, 6};
  EXPECT_EQ(Judge(Make(six, {1, 2, 3}), Make(six, {2, 1, 3, 1})), kPass);
  EXPECT_EQ(Must(Try(Make(six, {2, 3}), Make(six, {3, 2}))).message,
            "its shape is [3, 2], not [2, 3]");
  EXPECT_EQ(Judge(Make(six, {2, 3}), Make(six)), kMismatch);
}

TEST_F(CompareTest, IntegersAreExactInWhateverTypeTheyCome) {
  const v1::Value expected = Make<int64_t>("int64", {100000, 7});
  EXPECT_EQ(Judge(expected, Make({100000, 7})), kPass);
  EXPECT_EQ(Judge(expected, Make({100001, 7})), kMismatch);
  EXPECT_EQ(Judge(Make<int64_t>("int64", {INT64_MAX}), Make<int64_t>("int64", {INT64_MAX - 1})),
            kMismatch);
}

TEST_F(CompareTest, QuantisedValuesGetOneStep) {
  trial.set_precision(v1::PRECISION_INT8);
  output.set_step(1);
  const v1::Value expected = Make<int8_t>("int8", {-128, 5});
  EXPECT_EQ(Judge(expected, Make<int8_t>("int8", {-127, 4})), kPass);
  EXPECT_EQ(Judge(expected, Make<int8_t>("int8", {-128, 7})), kMismatch);
}

TEST_F(CompareTest, ATieExcusesOnlyItsOwnElements) {
  output.set_undecided("0100");
  EXPECT_EQ(Judge({2, 3}, {9, 3}), kPass);
  EXPECT_EQ(Judge({2, 3}, {2, 9}), kMismatch);
}

TEST_F(CompareTest, AFragileOutputIsNeverAFinding) {
  output.set_fragile("a near tie decides it");
  EXPECT_EQ(Judge({1, 2}, {1, 2}), kPass);
  EXPECT_EQ(Judge({1, 2}, {1, 2, 3}), kInconclusive);
}

TEST_F(CompareTest, RandomValuesAreJudgedOnShapeAndType) {
  output.set_shape_only(true);
  EXPECT_EQ(Judge({1, 2}, {7, 8}), kPass);
  EXPECT_EQ(Judge({1, 2}, {1, 2, 3}), kMismatch);
  EXPECT_EQ(Judge(Make({1, 2}), Make<int32_t>("int32", {1, 2})), kMismatch);
}

TEST_F(CompareTest, AnOutputWithoutReferenceIsNoPass) {
  const std::vector<v1::NamedValue> outputs(1);
  EXPECT_EQ(Must(CompareOutputs(trial, LoadHex, outputs, LoadHex, precision)).difference.verdict,
            kInconclusive);
}

TEST_F(CompareTest, AMalformedOutputIsOurErrorAndNoFinding) {
  EXPECT_THAT(ErrorOf(Try(Make({1, 2}), Make({1}, {2}))), HasSubstr("4 bytes do not make"));
  EXPECT_THAT(ErrorOf(CompareOutputs(trial, LoadHex, {}, LoadHex, precision)),
              HasSubstr("left out output"));
}

TEST_F(CompareTest, SequencesAreComparedElementByElement) {
  const auto sequence = [](const std::vector<Floats>& elements) {
    v1::Value value;
    for (const Floats& element : elements)
      *value.mutable_sequence()->add_elements() = Make(element);
    return value;
  };
  EXPECT_EQ(Judge(sequence({{1}, {2, 3}}), sequence({{1}, {2, 3}})), kPass);
  EXPECT_EQ(Judge(sequence({{1}, {2, 3}}), sequence({{1}, {2, 4}})), kMismatch);
  EXPECT_EQ(Judge(sequence({{1}, {2, 3}}), sequence({{1}})), kMismatch);
}

TEST_F(CompareTest, ReportsTheWorstElementAndTheFigures) {
  const Difference found = Must(Try(Make({3, 0, 0, 4}, {2, 2}), Make({3, 0, 0, -4}, {2, 2})));
  EXPECT_THAT(found.message, HasSubstr("1 of 4 values are wrong; at [1, 1] it gives -4, not 4"));
  EXPECT_DOUBLE_EQ(found.figures->largest_error(), 8);
  EXPECT_DOUBLE_EQ(found.figures->cosine_similarity(), -7.0 / 25);
}

TEST_F(CompareTest, Float16IsNotBlamedForItsRange) {
  precision = v1::PRECISION_FLOAT16;
  EXPECT_EQ(Judge({-1e9F, 1}, {-INFINITY, 1}), kInconclusive);
  EXPECT_EQ(Judge({-1e9F, 1}, {-INFINITY, 2}), kMismatch);
}

struct Rounding {
  v1::Precision precision;
  float (*round)(float value, float largest);
};

float KeepBits(float value, int bits) {
  int exponent = 0;
  const float mantissa = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(mantissa, bits)), exponent - bits);
}

constexpr auto kRoundings = std::to_array<Rounding>({
    {v1::PRECISION_FLOAT32, [](float value, float) { return std::nextafter(value, 0.0F); }},
    {v1::PRECISION_FLOAT16, [](float value, float) { return KeepBits(value, 11); }},
    {v1::PRECISION_BFLOAT16, [](float value, float) { return KeepBits(value, 8); }},
    {v1::PRECISION_INT8,
     [](float value, float largest) { return std::round(value / largest * 127) * largest / 127; }},
});

TEST_F(CompareTest, AtEveryPrecisionRoundingPassesAndRealFaultsDoNot) {
  std::mt19937 random(7);
  for (int round = 0; round < 160; ++round) {
    const Rounding& rounding = kRoundings.at(round % kRoundings.size());
    precision = rounding.precision;
    trial.set_whole_model(random() % 2 == 0);
    std::normal_distribution<float> values(0,
                                           std::ldexp(1.0F, static_cast<int>(random() % 14) - 6));
    Floats expected(64 + random() % 200);
    std::ranges::generate(expected, [&] { return values(random); });
    const float largest =
        std::abs(std::ranges::max(expected, {}, [](float v) { return std::abs(v); }));
    const auto changed = [&](auto change) {
      return Floats(std::from_range, std::views::transform(expected, change));
    };

    SCOPED_TRACE(round);
    Floats rounded = changed([&](float value) { return rounding.round(value, largest); });
    EXPECT_EQ(Judge(expected, rounded), kPass);
    EXPECT_EQ(Judge(expected, changed([](float value) { return value / 2; })), kMismatch);
    EXPECT_EQ(Judge(expected, changed([](float value) { return std::max(value, 0.0F); })),
              kMismatch);
    std::ranges::rotate(rounded, rounded.begin() + 1);
    EXPECT_EQ(Judge(expected, rounded), kMismatch);
  }
}

}  // namespace
}  // namespace opgrid
