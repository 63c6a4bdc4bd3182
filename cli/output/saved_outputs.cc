#include "cli/output/saved_outputs.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/models/value_blobs.h"
#include "shared/results/blob_references.h"
#include "shared/results/verdict.h"
#include "shared/sources/npy.h"
#include "shared/sources/npz.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// One step of a path, on any file system.
std::string AsFileName(std::string name) {
  static const RE2 unsafe(R"(^\.|[/\\:*?"<>|\p{Cc}])");
  constexpr size_t kLongestName = 60;
  RE2::GlobalReplace(&name, unsafe, "_");
  return Shorten(name, kLongestName);
}

Expected<> SaveSample(const v1::SampleOutputs& sample, const BlobStore& blobs,
                      const fs::path& file) {
  NpyFiles arrays;
  for (const v1::NamedValue& output : sample.values()) {
    Expected<std::string> npy = FormatNpy(TRY(LoadValue(output.value(), blobs)));
    if (npy) {
      arrays[output.name()] = Bytes::Own(*std::move(npy));
    } else {
      Say(Printable(std::format("'{}' is not saved: {}", output.name(), npy.error().message)));
    }
  }
  TRY(CreateFolders(file.parent_path()));
  return ReplaceFile(file, TRY(PackNpz(arrays)));
}

}  // namespace

Expected<> CheckOutputFolder(const fs::path& folder) {
  if (const Expected<> created = CreateFolders(folder); !created)
    return Invalid("--save-outputs: {}", created.error().message);
  return {};
}

Expected<> SaveOutputs(const v1::Report& report, const Connection& coordinator,
                       const fs::path& folder, const fs::path& scratch,
                       const std::stop_token& stop) {
  std::set<fs::path> written;
  for (const v1::Column& column : report.columns()) {
    for (const v1::Model& model : report.plan().models()) {
      if (!column.models().contains(model.name())) continue;
      const v1::Result& result = ResultOfNodes(column.models().at(model.name()));
      if (result.kept().empty()) {
        Say(Printable(std::format("{} has no outputs on {}", model.name(), column.toolchain())));
        continue;
      }
      const ScratchFolder store = TRY(ScratchFolder::CreateIn(scratch));
      const BlobStore blobs = TRY(BlobStore::Open(store.path()));
      Digests digests;
      AddBlobs(result, digests);
      TRY(DownloadBlobs(coordinator, digests, blobs, stop));
      for (const v1::SampleOutputs& sample : result.kept()) {
        const fs::path stem = folder / AsFileName(model.name()) / AsFileName(column.toolchain()) /
                              AsFileName(sample.name().empty() ? "outputs" : sample.name());
        fs::path file = stem.native() + ".npz";
        for (int twin = 2; !written.insert(file).second; ++twin)
          file = std::format("{}-{}.npz", stem.native(), twin);
        TRY(SaveSample(sample, blobs, file));
      }
    }
  }
  Say(std::format("saved {} in {}", Count(written.size(), ".npz file"), folder.native()));
  return {};
}

}  // namespace opgrid
