#include "shared/base/user_file.h"

#include "shared/base/files.h"
#include "shared/base/units.h"

namespace opgrid {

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

}  // namespace opgrid
