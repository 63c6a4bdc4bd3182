#include "shared/sources/sources.h"

#include <algorithm>
#include <future>
#include <ranges>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/models/bytes.h"
#include "shared/models/data_files.h"
#include "shared/models/limits.h"
#include "shared/models/model_file.h"
#include "shared/sources/input_flags.h"
#include "shared/sources/option_targets.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

Expected<v1::ModelSource> Describe(const fs::path& file, Sources& sources,
                                   v1::OptionTargets& targets) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (status.type() == fs::file_type::not_found) return Invalid("there is no such file");
  if (!error && !fs::is_regular_file(status)) return Invalid("it is not a regular file");
  // A copy, since a mapping would change with the file. One that is too large is not read.
  const bool readable = fs::file_size(file, error) <= limits::kMessageBytes;
  const std::string stamp = StampOf(file);
  const Bytes bytes = readable ? Bytes::Own(TRY(ReadFile(file))) : TRY(ReadWhole(file));
  if (StampOf(file) != stamp) return Invalid("it changed while it was being read; submit again");
  std::future<std::string> digest =
      std::async(std::launch::async, DigestOf, readable ? bytes.view : "");
  onnx::ModelProto model = TRY(ParseModel(bytes.view));
  const auto data_files = TRY(FindDataFiles(file, model));
  targets = FindOptionTargets(model.graph());

  v1::ModelSource source;
  source.set_digest(digest.get());
  for (const auto& [location, data] : data_files) {
    v1::ExternalFile& external = *source.add_external_files();
    external.set_location(ValidUtf8(location));
    external.set_digest(TRY(DigestOfFile(data)));
    sources.files_by_digest[external.digest()] = data;
  }
  sources.files_by_digest[source.digest()] = file;
  return source;
}

}  // namespace

std::vector<fs::path> Sources::Files() const {
  std::vector<fs::path> files = input_files;
  files.append_range(std::views::values(files_by_digest));
  for (const Origin& origin : std::views::values(origins)) files.push_back(origin.file);
  return files;
}

Expected<Sources> CollectSources(const std::vector<fs::path>& paths, const InputFlags& flags,
                                 const fs::path& scratch, std::vector<FoundModel> found) {
  Sources sources;
  TRY(AddInputOptions(flags, scratch, sources));
  for (const fs::path& path : paths) found.append_range(TRY(FindModels(path, sources.skipped)));

  v1::OptionTargets targets;
  bool all_usable = true;
  for (const FoundModel& model : TRY(NameModels(found))) {
    Sources::Origin& origin = sources.origins[model.Name()] = {model.file};
    const Expected<v1::ModelSource> described = Describe(model.file, sources, origin.targets);
    targets.MergeFrom(origin.targets);
    v1::ModelSource& source = sources.models.emplace_back(described.value_or(v1::ModelSource()));
    source.set_name(model.Name());
    if (!described) source.set_unusable(Printable(described.error().message));
    all_usable = all_usable && described;
  }
  std::ranges::sort(sources.models, {}, [](const auto& source) { return source.name(); });
  // An option may be meant for a model that could not be read.
  if (all_usable) TRY(CheckOptionNames(sources.options, targets));
  return sources;
}

}  // namespace opgrid
