#include "cli/farm/local_pages.h"

#include <fcntl.h>
#include <sys/file.h>

namespace opgrid {
namespace {

constexpr std::string_view kPagesFile = "pages-url";

}  // namespace

Expected<File> AnnouncePages(const LocalFarm& farm, const std::string& url) {
  TRY(ReplaceFile(farm.folder() / kPagesFile, url));
  File file = TRY(File::Open(farm.folder() / kPagesFile, O_RDWR));
  TRY(file.Lock(LOCK_EX));
  return file;
}

void AddLocalPage(const FarmLink& farm, v1::Run& run) {
  if (!farm.local) return;
  Expected<File> file = File::Open(farm.local->folder() / kPagesFile, O_RDONLY);
  if (!file || file->Lock(LOCK_SH | LOCK_NB).value_or(true)) return;
  if (const auto url = ReadFile(file->path()))
    run.set_page(std::format("{}/runs/{}", *url, run.id()));
}

}  // namespace opgrid
