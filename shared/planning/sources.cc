#include "shared/planning/sources.h"

#include <absl/strings/ascii.h>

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

struct Found {
  /// Absolute.
  fs::path file;
  /// How many of the path's last parts make the name.
  ptrdiff_t parts = 1;

  ptrdiff_t AllParts() const { return std::ranges::distance(file); }
  std::string Name() const {
    fs::path name;
    for (const fs::path& part : file | std::views::drop(AllParts() - parts)) name /= part;
    return ValidUtf8(name.native());
  }
};

/// What `opgrid shard` wrote among the models is not more models.
bool HoldsCases(const fs::path& folder) {
  const Expected<Bytes> manifest = ReadWhole(folder / "manifest.json");
  return manifest && manifest->view.starts_with("{\n \"format\": 1,\n \"cases\":");
}

Expected<std::vector<Found>> FindInFolder(const fs::path& folder) {
  std::vector<Found> found;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    std::error_code broken_link;
    // Hidden files include the "._model.onnx" that macOS leaves beside each file.
    if (path.filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory(broken_link)) {
      if (HoldsCases(path)) entry.disable_recursion_pending();
    } else if (absl::AsciiStrToLower(path.extension().native()) == ".onnx") {
      found.push_back({path, entry.depth() + 1});
    }
  }
  if (error) return Invalid("cannot read {}: {}", Printable(folder.native()), error.message());
  if (found.empty()) return Invalid("{} holds no .onnx file", Printable(folder.native()));
  return found;
}

fs::path Absolute(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  // Dropping ".." without looking would go wrong after a link.
  if (!std::ranges::contains(whole, fs::path(".."))) return whole.lexically_normal();
  return fs::weakly_canonical(whole.parent_path(), error) / whole.filename();
}

Expected<std::vector<Found>> FindModels(const std::vector<fs::path>& paths) {
  std::map<fs::path, Found> by_file;
  for (const fs::path& path : paths) {
    if (path.empty()) return Invalid("a model's path is empty");
    std::error_code error;
    std::vector<Found> found = {{path}};
    if (fs::is_directory(path, error)) found = TRY(FindInFolder(path));
    for (Found& model : found) {
      model.file = Absolute(model.file);
      Found& known = by_file.try_emplace(model.file, model).first->second;
      known.parts = std::max(known.parts, model.parts);
    }
  }
  return by_file | std::views::values | std::ranges::to<std::vector>();
}

Expected<> LengthenCollidingNames(std::vector<Found>& models) {
  while (true) {
    std::map<std::string, std::vector<Found*>> by_name;
    for (Found& model : models) by_name[model.Name()].push_back(&model);
    if (by_name.size() == models.size()) return {};
    bool lengthened = false;
    for (const auto& [name, holders] : by_name) {
      for (Found* model : holders) {
        if (holders.size() == 1 || model->parts == model->AllParts()) continue;
        ++model->parts;
        lengthened = true;
      }
    }
    if (!lengthened) return Invalid("two models' paths differ only in bytes that are not UTF-8");
  }
}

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
  targets.MergeFrom(FindOptionTargets(model.graph()));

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
                                 const fs::path& scratch) {
  Sources sources;
  TRY(AddInputOptions(flags, scratch, sources));
  std::vector<Found> found = TRY(FindModels(paths));
  TRY(LengthenCollidingNames(found));

  v1::OptionTargets targets;
  bool all_usable = true;
  for (const Found& model : found) {
    const Expected<v1::ModelSource> described = Describe(model.file, sources, targets);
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
