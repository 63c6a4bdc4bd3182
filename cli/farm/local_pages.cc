#include "cli/farm/local_pages.h"

#include <fcntl.h>
#include <sys/file.h>

namespace opgrid {
namespace {

constexpr std::string_view kPagesFile = "pages-url";

std::string FindPages(const LocalFarm& farm) {
  Expected<File> file = File::Open(farm.folder() / kPagesFile, O_RDONLY);
  if (!file || file->Lock(LOCK_SH | LOCK_NB).value_or(true)) return "";
  return ReadFile(file->path()).value_or("");
}

}  // namespace

Expected<File> AnnouncePages(const LocalFarm& farm, const std::string& url) {
  if (const std::string first = FindPages(farm); !first.empty()) {
    return Failed("they link to {}", first);
  }
  TRY(ReplaceFile(farm.folder() / kPagesFile, url));
  File file = TRY(File::Open(farm.folder() / kPagesFile, O_RDWR));
  TRY(file.Lock(LOCK_EX));
  return file;
}

void AddLocalPage(const FarmLink& farm, v1::Run& run) {
  const std::string url = farm.local ? FindPages(*farm.local) : "";
  if (!url.empty()) run.set_page(std::format("{}/runs/{}", url, run.id()));
}

}  // namespace opgrid
