#include "shared/base/text.h"

#include <gtest/gtest.h>

#include "shared/base/files.h"
#include "shared/base/units.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;

TEST(Text, PrintableCannotDriveATerminal) {
  EXPECT_EQ(Printable("\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\a"), "red   ]0;title ");
  EXPECT_EQ(Printable("卷积\xff"), "卷积\uFFFD");
}

TEST(Text, ShortenNeverSplitsACharacter) {
  EXPECT_EQ(Shorten("卷积层一", 3), "卷积…");
  EXPECT_EQ(Shorten("卷积层", 3), "卷积层");
}

TEST(Text, WrapIndentsUnderItsLabel) {
  EXPECT_EQ(Wrap("* ", "one two three", 9), "* one two\n  three\n");
}

TEST(Units, ReadsDurationsAsPeopleTypeThem) {
  for (const char* text : {"90s", "90", "90 s", "1m30s", "1.5 min", "90 Seconds", "90000ms"}) {
    EXPECT_EQ(ParseDuration(text).value_or(0ms), 90s) << text;
  }
  for (const char* text : {"", "0", "-5s", "soon", "inf", "1,5s"}) {
    EXPECT_FALSE(ParseDuration(text)) << text;
  }
}

TEST(Units, ReadsSizesAsPeopleTypeThem) {
  for (const char* text : {"512MiB", "512 MB", "512m", "0.5GiB"}) {
    EXPECT_EQ(ParseSize(text).value_or(0), 512U << 20) << text;
  }
  for (const char* text : {"512", "0g", "-1g", "lots"}) EXPECT_FALSE(ParseSize(text)) << text;
}

TEST(Files, OnlyPlainRelativePathsStayInside) {
  EXPECT_TRUE(StaysInside("weights/a..b.bin"));
  for (const char* path : {"", "/etc/passwd", "../a", "a/../../b"}) {
    EXPECT_FALSE(StaysInside(path)) << path;
  }
}

}  // namespace
}  // namespace opgrid
