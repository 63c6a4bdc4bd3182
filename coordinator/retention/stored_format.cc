#include "coordinator/retention/stored_format.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>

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

/// Its path differs by machine, so it is known by a random name that it holds.
Expected<std::string> NameOfFolder(const std::filesystem::path& folder) {
  File file = TRY(File::Open(folder / "name", O_RDWR | O_CREAT));
  TRY(file.Lock(LOCK_EX));
  if (TRY(ReadFile(file.path())).empty()) TRY(file.Write(RandomHex(16)));
  return ReadFile(file.path());
}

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

Expected<> ClaimBlobFolder(State& state, const std::filesystem::path& folder) {
  const Expected<std::string> claim = NameOfFolder(folder).and_then([&](const std::string& name) {
    return state.Apply("claim_blob_folder", {name}).transform([](Reply reply) {
      return std::move(reply.text);
    });
  });
  // A coordinator must start on a full disk, to collect garbage.
  if (!claim && claim.error().kind == Error::Kind::kFull) return {};
  if (TRY(claim) == "in use") {
    return Invalid(
        "another coordinator of this Redis is running with another blob folder than {}; "
        "give them all the same --blobs, or stop the others first",
        folder.native());
  }
  if (*claim == "replaced") {
    spdlog::warn("{} is not the blob folder that this Redis had, so its runs lack their files",
                 folder.native());
  }
  return {};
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
