#include "worker/fingerprint/toolchain_record.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>
#include <unistd.h>

#include <format>

#include "shared/base/digest.h"
#include "shared/base/files.h"

namespace opgrid {
namespace {

/// Some file systems keep only every other second, so a second write may leave the stamp as it was.
constexpr std::chrono::seconds kCoarsestStamp{2};

std::string KeyOfFile(const std::filesystem::path& path, const std::string& stamp) {
  return Hasher().AddField(path.native()).AddField(stamp).Finish();
}

bool WasAtRest(const std::filesystem::path& path, std::chrono::system_clock::time_point time) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 &&
         std::chrono::system_clock::from_time_t(status.st_ctim.tv_sec) + kCoarsestStamp < time;
}

}  // namespace

// The first line is the digest of the rest, and the second the fingerprint.
ToolchainRecord::ToolchainRecord(std::filesystem::path file) : file_(std::move(file)) {
  using Halves = std::pair<std::string, std::string>;
  const Halves checked = absl::StrSplit(ReadFile(file_).value_or(""), absl::MaxSplits('\n', 1));
  if (checked.first != DigestOf(checked.second)) return;
  const Halves parts = absl::StrSplit(checked.second, absl::MaxSplits('\n', 1));
  fingerprint_ = parts.first;
  digests_ = absl::StrSplit(parts.second, absl::ByAnyChar(" \n"), absl::SkipEmpty());
}

std::string ToolchainRecord::Recall(const std::filesystem::path& path,
                                    const std::string& stamp) const {
  const auto found = digests_.find(KeyOfFile(path, stamp));
  return found == digests_.end() ? "" : found->second;
}

Expected<> ToolchainRecord::Keep(const std::string& fingerprint,
                                 const Ingredients& ingredients) const {
  std::string text = fingerprint + "\n";
  for (const auto& [path, each] : ingredients) {
    if (each.kind == Ingredient::Kind::kFile && IsDigest(each.digest) &&
        WasAtRest(path, each.digest_taken))
      text += std::format("{} {}\n", KeyOfFile(path, each.stamp), each.digest);
  }
  TRY(CreateFolders(file_.parent_path()));
  return ReplaceFile(file_, std::format("{}\n{}", DigestOf(text), text));
}

void ToolchainRecord::Remove() const { unlink(file_.c_str()); }

}  // namespace opgrid
