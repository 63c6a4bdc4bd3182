#include "shared/base/user_file.h"

#include <absl/strings/match.h>
#include <boost/nowide/utf/convert.hpp>

#include "shared/base/files.h"
#include "shared/base/units.h"

namespace opgrid {
namespace {

/// PowerShell's `>` writes UTF-16.
std::string Decode(std::string bytes) {
  const bool big_endian = bytes.starts_with("\xFE\xFF");
  if (!big_endian && !bytes.starts_with("\xFF\xFE")) {
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
    return bytes;
  }
  std::u16string units;
  for (size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const auto high = static_cast<unsigned char>(bytes[big_endian ? at : at + 1]);
    const auto low = static_cast<unsigned char>(bytes[big_endian ? at + 1 : at]);
    units.push_back(static_cast<char16_t>(high << 8U | low));
  }
  return boost::nowide::utf::convert_string<char>(units.data(), units.data() + units.size());
}

}  // namespace

Expected<std::string> ReadUserFile(const std::filesystem::path& file, std::string_view kind,
                                   uint64_t most_bytes) {
  const auto too_large = [&] {
    return Invalid("{}: {} may be {} at most", file.native(), kind, FormatSize(most_bytes));
  };
  std::error_code no_size;
  if (std::filesystem::file_size(file, no_size) > most_bytes && !no_size) return too_large();
  std::string text;
  const Expected<> read = ReadChunks(file, [&](std::string_view chunk) -> Expected<> {
    text += chunk;
    if (text.size() > most_bytes) return too_large();
    return {};
  });
  if (!read) return Invalid("{}", read.error().message);
  return text;
}

Expected<std::string> ReadUserText(const std::filesystem::path& file, std::string_view kind,
                                   uint64_t most_bytes) {
  return ReadUserFile(file, kind, most_bytes).transform(Decode);
}

Expected<> CheckIsNoModelName(const std::filesystem::path& report) {
  if (!absl::EndsWithIgnoreCase(report.native(), ".onnx")) return {};
  return Invalid("{} is a model's name", report.native());
}

}  // namespace opgrid
