#include "coordinator/retention/stored_format.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>

#include <string>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/blobs/stored_files.h"

namespace opgrid {
namespace {

constexpr std::string_view kBlobFormat = "1";
constexpr std::string_view kFormatFile = "format";
constexpr std::string_view kFarmsFolder = "farms";

}  // namespace

Expected<> CheckBlobFormat(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (!std::filesystem::exists(folder / kFormatFile, ignored)) return {};
  const std::string text = TRY(ReadFile(folder / kFormatFile));
  const std::string_view found = absl::StripAsciiWhitespace(text);
  // A power cut can leave a new file empty.
  if (found.empty() || found == kBlobFormat) return {};
  return Invalid("{} holds opgrid blobs in format {}, and this version reads format {}; upgrade",
                 folder.native(), Shorten(found, 20), kBlobFormat);
}

Expected<std::vector<std::filesystem::path>> PairStores(State& state,
                                                        const std::filesystem::path& folder) {
  TRY(CheckBlobFormat(folder));
  TRY(state.CheckFormat());
  if (ReadFile(folder / kFormatFile).value_or("").empty()) {
    TRY(ReplaceFile(folder / kFormatFile, std::format("{}\n", kBlobFormat)));
  }
  const std::string farm = TRY(state.Apply("farm_id", {RandomHex(16)})).text;
  TRY(CreateFolders(folder / kFarmsFolder));
  TRY(File::Open(folder / kFarmsFolder / farm, O_RDONLY | O_CREAT));

  std::vector<std::filesystem::path> others;
  TRY(ForEachFile(folder / kFarmsFolder, [&](const StoredFile& file) {
    if (file.path.filename() != farm) others.push_back(file.path);
    return Expected<>();
  }));
  return others;
}

}  // namespace opgrid
