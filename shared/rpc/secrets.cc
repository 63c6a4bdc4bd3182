#include "shared/rpc/secrets.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <cstdlib>

#include "shared/base/files.h"
#include "shared/base/user_file.h"

namespace opgrid {
namespace {

constexpr size_t kLargestSecretFile = 1 << 20;
constexpr size_t kShortestToken = 16;
constexpr size_t kLongestToken = 512;

}  // namespace

Expected<std::string> ReadSecretFile(const std::filesystem::path& file) {
  return ReadUserText(file, "a file of credentials", kLargestSecretFile);
}

std::string ReadVariable(const char* name) {
  const char* value = std::getenv(name);
  return std::string(absl::StripAsciiWhitespace(value == nullptr ? "" : value));
}

std::vector<NumberedLine> SignificantLines(std::string_view text) {
  std::vector<NumberedLine> lines;
  size_t number = 0;
  for (std::string_view line : absl::StrSplit(text, text.contains('\n') ? '\n' : '\r')) {
    ++number;
    line = absl::StripAsciiWhitespace(line.substr(0, line.find('#')));
    if (!line.empty()) lines.push_back({number, line});
  }
  return lines;
}

Expected<> CheckToken(std::string_view token) {
  // The alphabet of a bearer token in HTTP.
  static const RE2 alphabet(R"([A-Za-z0-9._~+/=-]*)");
  if (!RE2::FullMatch(token, alphabet)) {
    return Invalid("a token is one word of letters, digits and - . _ ~ + / =, without quotes");
  }
  if (token.size() < kShortestToken || token.size() > kLongestToken) {
    return Invalid("a token has {} to {} characters; make one with 'openssl rand -hex 32'",
                   kShortestToken, kLongestToken);
  }
  return {};
}

}  // namespace opgrid
