// A whole model's outputs: parts, and what tells damage from noise.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "shared/compare/tensors.h"
#include "shared/tensors/element_type.h"

namespace opgrid {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<float>;

constexpr auto kPrecisions = {v1::PRECISION_FLOAT32, v1::PRECISION_FLOAT16, v1::PRECISION_INT8};

class ModelOutputTest : public testing::Test {
 protected:
  ModelOutputTest() { trial.set_whole_model(true); }

  /// `make` takes the element's index on the last axis.
  void Expect(std::vector<int64_t> sizes, const std::function<double(int64_t)>& make) {
    shape = std::move(sizes);
    want.resize(std::ranges::fold_left(shape, int64_t{1}, std::multiplies()));
    for (size_t at = 0; at < want.size(); ++at) {
      want[at] = static_cast<float>(make(static_cast<int64_t>(at) % shape.back()));
    }
    got = want;
  }

  double Uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  }

  void ExpectImage() {
    Expect({1, 8, 32, 32}, [&](int64_t) { return Uniform(-1, 1); });
  }

  /// Four coordinates and twelve scores in each row.
  void ExpectDetections() {
    Expect({1, 200, 16}, [&](int64_t column) {
      return column < 4 ? Uniform(0, 320) : std::pow(Uniform(0, 1), 8);
    });
  }

  void AddNoise(v1::Precision precision) {
    const double size = precision == v1::PRECISION_INT8      ? 0.1
                        : precision == v1::PRECISION_FLOAT16 ? 2e-3
                                                             : 1e-6;
    for (float& value : got) value += static_cast<float>(Uniform(-size, size));
  }

  Difference Judge(v1::Precision precision) const {
    const auto view = [&](const Values& values) {
      return TensorView{
          *FindElementType("float32"),
          shape,
          {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)},
          values.size()};
    };
    return CompareTensors(view(want), view(got),
                          {.tolerance = ChooseTolerance(trial, {}, precision), .pieces = pieces});
  }

  std::mt19937 random{5};
  v1::Trial trial;
  std::vector<int64_t> shape;
  Values want;
  Values got;
  Pieces pieces;
};

TEST_F(ModelOutputTest, NoiseIsNoDamage) {
  for (const v1::Precision precision : kPrecisions) {
    ExpectImage();
    AddNoise(precision);
    const Difference difference = Judge(precision);
    EXPECT_EQ(difference.verdict, v1::VERDICT_PASS) << difference.message;
    EXPECT_GT(difference.error.value_or(0), 0);
  }
}

TEST_F(ModelOutputTest, EachKindOfDamageIsNamedAndPlacedAtEachPrecision) {
  using Box = std::vector<int64_t>;
  struct Fault {
    v1::Damage kind;
    Box begin;
    Box end;
    /// Gives the element's value from its channel, row and column.
    std::function<float(int, int, int)> value;
  };
  const auto right = [&](int c, int y, int x) { return want[(((c * 32) + y) * 32) + x]; };
  const Box zero = {0, 0, 0, 0};
  const Box all = {1, 8, 32, 32};
  const std::vector<Fault> faults = {
      {v1::DAMAGE_DEAD,
       {0, 5, 0, 0},
       {1, 6, 32, 32},
       [&](int c, int y, int x) { return c == 5 ? 0 : right(c, y, x); }},
      {v1::DAMAGE_SWAPPED,
       {0, 2, 0, 0},
       {1, 4, 32, 32},
       [&](int c, int y, int x) { return right(c / 2 == 1 ? c ^ 1 : c, y, x); }},
      {v1::DAMAGE_BORDER,
       {0, 0, 31, 0},
       all,
       [&](int c, int y, int x) { return right(c, y == 31 ? 0 : y, x); }},
      {v1::DAMAGE_TILE,
       {0, 0, 8, 16},
       {1, 8, 12, 20},
       [&](int c, int y, int x) { return right(c, y / 4 == 2 && x / 4 == 4 ? 0 : y, x); }},
      {v1::DAMAGE_GAIN, zero, all, [&](int c, int y, int x) { return 0.8F * right(c, y, x); }},
      {v1::DAMAGE_SHIFTED, zero, all,
       [&](int c, int y, int x) { return right(c, y, std::max(x - 1, 0)); }},
      {v1::DAMAGE_SQUEEZED, zero, all,
       [&](int c, int y, int x) { return std::round(right(c, y, x)); }},
      {v1::DAMAGE_NOT_FINITE, zero, all,
       [&](int c, int y, int x) { return c + y + x == 0 ? NAN : right(c, y, x); }}};
  for (const v1::Precision precision : kPrecisions) {
    for (const Fault& fault : faults) {
      SCOPED_TRACE(v1::Damage_Name(fault.kind) + " at " + v1::Precision_Name(precision));
      ExpectImage();
      for (int at = 0; at < std::ssize(got); ++at)
        got[at] = fault.value(at / 1024, at / 32 % 32, at % 32);
      if (fault.kind != v1::DAMAGE_SQUEEZED && fault.kind != v1::DAMAGE_DEAD) AddNoise(precision);
      const Difference difference = Judge(precision);
      EXPECT_EQ(difference.verdict, v1::VERDICT_MISMATCH);
      const v1::WrongPart part = difference.wrong_part.value_or(v1::WrongPart());
      EXPECT_EQ(part.damage(), fault.kind) << difference.message;
      EXPECT_THAT(part.begin(), testing::ElementsAreArray(fault.begin));
      EXPECT_THAT(part.end(), testing::ElementsAreArray(fault.end));
    }
  }
}

TEST_F(ModelOutputTest, ScoresBesideBoxesAreHeldToTheirOwnScale) {
  ExpectDetections();
  for (float& value : got) value = 1.25F * std::round(value / 1.25F);
  const Difference difference = Judge(v1::PRECISION_INT8);
  EXPECT_GT(difference.figures.value_or(v1::ErrorFigures()).cosine_similarity(), 0.9999);
  EXPECT_EQ(difference.verdict, v1::VERDICT_MISMATCH);
  EXPECT_THAT(difference.message, HasSubstr("the values at [:, :, 4:16] are all 0 or 1.25"));
}

TEST_F(ModelOutputTest, TheGraphShowsPartsThatTheDataDoesNot) {
  Expect({1, 64}, [&](int64_t at) { return at < 32 ? Uniform(50, 100) : Uniform(-1, 1); });
  std::fill(got.begin() + 32, got.end(), 0);
  EXPECT_EQ(Judge(v1::PRECISION_INT8).verdict, v1::VERDICT_PASS);
  const std::string numbers = std::string(32, '\0') + std::string(32, '\1');
  pieces.numbers = numbers;
  EXPECT_THAT(Judge(v1::PRECISION_INT8).wrong_part.value_or(v1::WrongPart()).begin(),
              ElementsAre(0, 32));
}

TEST_F(ModelOutputTest, AClassThatIsAbsentFromThePhotoIsNoDamage) {
  Expect({1, 200, 16}, [&](int64_t column) { return Uniform(0, column < 2 ? 1 : 1e-3); });
  for (float& value : got) value = std::round(value * 255) / 255;
  const Difference difference = Judge(v1::PRECISION_INT8);
  EXPECT_EQ(difference.verdict, v1::VERDICT_PASS) << difference.message;
}

TEST_F(ModelOutputTest, ARowOfSmallProbabilitiesMayDriftAtFloat16) {
  constexpr size_t kClasses = 80;
  pieces.are_probabilities = {true};
  const auto scale_one_row = [&](double largest, float factor) {
    Expect({1, 2000, kClasses}, [&](int64_t) { return largest * std::pow(Uniform(0, 1), 8); });
    for (size_t at = 0; at < kClasses; ++at) got[(700 * kClasses) + at] *= factor;
    return Judge(v1::PRECISION_FLOAT16).verdict;
  };
  EXPECT_EQ(scale_one_row(0.4, 0.8F), v1::VERDICT_PASS);
  EXPECT_EQ(scale_one_row(1.0, 0.8F), v1::VERDICT_MISMATCH);
  EXPECT_EQ(scale_one_row(0.1, 0.5F), v1::VERDICT_MISMATCH);
}

TEST_F(ModelOutputTest, EachOfAFewChannelsHasItsOwnScale) {
  Expect({1, 64, 4}, [&](int64_t column) { return Uniform(-1, 1) * (column < 3 ? 300 : 3); });
  for (size_t at = 3; at < got.size(); at += 4) got[at] = -got[at];
  EXPECT_THAT(Judge(v1::PRECISION_FLOAT16).message, HasSubstr("[:, :, 3] are -1 times"));
}

TEST_F(ModelOutputTest, TinyOutputsAreNotAsGoodAsZero) {
  Expect({1, 64}, [&](int64_t) { return Uniform(-2e-5, 2e-5); });
  std::ranges::fill(got, 0);
  EXPECT_EQ(Judge(v1::PRECISION_FLOAT16).verdict, v1::VERDICT_MISMATCH);
}

TEST_F(ModelOutputTest, IntegersAreClassesOrPixels) {
  shape = {2000};
  const auto judge = [&](const std::string& expected, const std::string& actual) {
    const auto view = [&](const std::string& bytes) {
      return TensorView{*FindElementType("uint8"), shape, bytes, bytes.size()};
    };
    return CompareTensors(view(expected), view(actual),
                          {.tolerance = ChooseTolerance(trial, {}, v1::PRECISION_INT8)})
        .verdict;
  };
  const auto mask = [](size_t foreground) {
    return std::string(foreground, 1) + std::string(2000 - foreground, 0);
  };
  EXPECT_EQ(judge(mask(160), mask(150)), v1::VERDICT_PASS);
  EXPECT_EQ(judge(mask(160), mask(0)), v1::VERDICT_MISMATCH);

  std::string pixels(2000, 0);
  for (char& pixel : pixels) pixel = static_cast<char>(Uniform(1, 120));
  std::string near = pixels;
  for (char& pixel : near) pixel = static_cast<char>(pixel + Uniform(-1, 2));
  EXPECT_EQ(judge(pixels, near), v1::VERDICT_PASS);
  EXPECT_EQ(judge(pixels, {pixels.rbegin(), pixels.rend()}), v1::VERDICT_MISMATCH);
}

TEST_F(ModelOutputTest, TheUsersBoundTakesThePlaceOfOurs) {
  ExpectImage();
  AddNoise(v1::PRECISION_INT8);
  trial.set_max_error(0.05);
  EXPECT_THAT(Judge(v1::PRECISION_INT8).message, HasSubstr("the bound is 5"));
  trial.set_max_error(0.2);
  EXPECT_EQ(Judge(v1::PRECISION_FLOAT32).verdict, v1::VERDICT_PASS);
}

TEST_F(ModelOutputTest, AMaskOutOfRangeExcusesNoOtherValue) {
  Expect({1, 8, 16}, [&](int64_t column) { return column == 0 ? -1e9 : Uniform(-1, 1); });
  for (float& value : got) value = std::max(value, -65504.0F);
  EXPECT_EQ(Judge(v1::PRECISION_FLOAT16).verdict, v1::VERDICT_PASS);
  for (float& value : got) value = value < -1 ? value : -value;
  EXPECT_EQ(Judge(v1::PRECISION_FLOAT16).verdict, v1::VERDICT_MISMATCH);
}

}  // namespace
}  // namespace opgrid
