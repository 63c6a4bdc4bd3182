#include "shared/planning/sources.h"

#include <algorithm>
#include <future>
#include <ranges>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/models/bytes.h"
#include "shared/models/limits.h"
#include "shared/models/model_file.h"
#include "shared/models/traversal.h"
#include "shared/planning/input_flags.h"
#include "shared/planning/option_targets.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

bool IsWithin(const fs::path& file, const fs::path& folder) {
  return StaysInside(file.lexically_relative(folder));
}

Expected<fs::path> FindDataFile(const fs::path& model, const std::string& location) {
  std::error_code error;
  fs::path file = fs::canonical(model.parent_path() / location, error);
  if (error || !fs::is_regular_file(file, error)) {
    return Invalid("its external data file '{}' is missing; it belongs beside the model", location);
  }
  // A download cache links both the model and its data into one other folder.
  if (!IsWithin(file, fs::canonical(model.parent_path(), error)) &&
      !IsWithin(file, fs::canonical(model, error).parent_path())) {
    return Invalid("its external data path '{}' is a link that leaves the model's folder",
                   location);
  }
  if (IsLfsPointer(TRY(ReadWhole(file)).view)) {
    return Invalid("its external data file '{}' is a Git LFS pointer; run 'git lfs pull'",
                   location);
  }
  return file;
}

Expected<std::map<std::string, fs::path>> FindDataFiles(const fs::path& file,
                                                        onnx::ModelProto& model) {
  std::map<std::string, fs::path> by_location;
  for (const onnx::TensorProto* tensor : AllTensors(model)) {
    const std::optional<ExternalPart> part = TRY(FindExternalPart(*tensor));
    if (!part) continue;
    fs::path& data = by_location[part->location];
    if (data.empty()) data = TRY(FindDataFile(file, part->location));
    std::error_code error;
    TRY(CheckPartFits(*part, fs::file_size(data, error)));
  }
  return by_location;
}

Expected<v1::ModelSource> Describe(const fs::path& file, Sources& sources,
                                   v1::OptionTargets& targets) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (status.type() == fs::file_type::not_found) return Invalid("there is no such file");
  if (!error && !fs::is_regular_file(status)) return Invalid("it is not a regular file");
  const Bytes bytes = TRY(ReadWhole(file));
  const bool readable = bytes.view.size() <= limits::kMessageBytes;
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

Expected<Sources> CollectSources(const std::vector<fs::path>& paths, const InputFlags& flags,
                                 const fs::path& scratch, std::vector<FoundModel> found) {
  Sources sources;
  TRY(AddInputOptions(flags, scratch, sources));
  for (const fs::path& path : paths) found.append_range(TRY(FindModels(path)));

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
