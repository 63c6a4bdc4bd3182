#include "shared/sources/input_flags.h"

#include <gtest/gtest.h>

#include "shared/sources/npy.h"
#include "shared/tensors/layout.h"
#include "tests/support/expected.h"

namespace opgrid {
namespace {

std::string Parsed(std::string_view text) {
  const Expected<v1::Shape> shape = ParseShape(text);
  return shape ? FormatShape(shape->sizes()) : "refused";
}

TEST(ParseShapeTest, TakesWhatPeopleTypeAndPaste) {
  for (const char* text :
       {"1,3,224", "1x3x224", "1X3X224", "[1, 3, 224]", "(1, 3, 224)", "1 3 224", "1 × 3 × 224",
        "1*3*224", "{1,3,224}", "1,3,224,", "'1,3,224'", "torch.Size([1, 3, 224])", "1，3，224"}) {
    EXPECT_EQ(Parsed(text), "[1, 3, 224]") << text;
  }
  EXPECT_EQ(Parsed("(5,)"), "[5]");
  EXPECT_EQ(Parsed("0x10"), "[0, 10]");
  EXPECT_EQ(Parsed("[]"), "[]");
}

TEST(ParseShapeTest, RefusesWhatIsNoShape) {
  for (const char* text : {"", "-1,3", "1,,3", "1.5", "N,3", "None", "1,99999999999999999999"}) {
    EXPECT_EQ(Parsed(text), "refused") << text;
  }
}

std::string Npy(std::string_view type, std::string_view shape, std::string_view data) {
  const std::string header =
      std::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}\n", type, shape);
  return std::format("\x93NUMPY\x01{0}{1}{0}{2}{3}", '\0', static_cast<char>(header.size()), header,
                     data);
}

TEST(ParseNpyTest, ReadsScalarsAndEmptyArrays) {
  EXPECT_EQ(DescribeElements(Must(ParseNpy(Npy("'|i1'", "()", "\xFF")))), "-1");
  EXPECT_EQ(DescribeShape(Must(ParseNpy(Npy("'<f4'", "(0, 3)", "")))), "[0, 3]");
}

TEST(ParseNpyTest, NamesWhatIsWrong) {
  EXPECT_EQ(ErrorOf(ParseNpy(Npy("'<f4'", "(2,)", "1234567"))), "it is truncated");
  EXPECT_TRUE(ErrorOf(ParseNpy(Npy("'|O'", "(1,)", ""))).contains("Python objects"));
  EXPECT_TRUE(ErrorOf(ParseNpy(Npy("[('a', '<f4')]", "(1,)", ""))).contains("plain array"));
  EXPECT_TRUE(ErrorOf(ParseNpy(Npy("'<f4'", "(99999, 99999)", ""))).contains("limit"));
}

}  // namespace
}  // namespace opgrid
