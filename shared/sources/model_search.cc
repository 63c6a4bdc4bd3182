#include "shared/sources/model_search.h"

#include <absl/strings/ascii.h>
#include <fnmatch.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/models/bytes.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// What `opgrid shard` wrote among the models is not more models.
bool HoldsCases(const fs::path& folder) {
  const Expected<Bytes> manifest = ReadWhole(folder / "manifest.json");
  if (!manifest) return false;
  const auto document = nlohmann::json::parse(manifest->view, nullptr, /*allow_exceptions=*/false);
  // A report has the same fields, and may well lie among models.
  return document.contains("format") && document.contains("cases") && !document.contains("run");
}

bool HasWildcard(const fs::path& part) {
  return part.native().find_first_of("*?[") != std::string::npos;
}

fs::path Absolute(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  // Dropping ".." without looking would go wrong after a link.
  if (!std::ranges::contains(whole, fs::path(".."))) return whole.lexically_normal();
  return fs::weakly_canonical(whole.parent_path(), error) / whole.filename();
}

/// Adds the .onnx files that the rest of a glob leads to from `at`. A folder at its end stands for
/// all that it holds.
Expected<> Descend(const fs::path& at, std::span<const fs::path> rest, std::set<fs::path>& files) {
  std::error_code error;
  if (!fs::is_directory(at, error)) {
    const bool is_model = absl::AsciiStrToLower(at.extension().native()) == ".onnx";
    if (rest.empty() && is_model && fs::exists(fs::symlink_status(at, error))) files.insert(at);
    return {};
  }
  if (!rest.empty() && !HasWildcard(rest.front())) {
    return Descend(at / rest.front(), rest.subspan(1), files);
  }
  const bool any_depth = rest.empty() || rest.front() == "**";
  if (any_depth && rest.size() > 1) TRY(Descend(at, rest.subspan(1), files));
  if (any_depth && rest.size() == 1) rest = {};
  for (fs::directory_iterator entry(at, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path& path = entry->path();
    // Hidden files include the "._model.onnx" that macOS leaves beside each file.
    if (fnmatch(any_depth ? "*" : rest.front().c_str(), path.filename().c_str(), FNM_PERIOD) != 0) {
      continue;
    }
    // A link that leads back up would have no end.
    if (std::error_code broken_link; entry->is_directory(broken_link) &&
                                     (HoldsCases(path) || (any_depth && entry->is_symlink()))) {
      continue;
    }
    TRY(Descend(path, any_depth ? rest : rest.subspan(1), files));
  }
  if (error) return Invalid("cannot read {}: {}", Printable(at.native()), error.message());
  return {};
}

/// Each is named by its path from `start`.
Expected<std::vector<FoundModel>> Search(const fs::path& start, std::span<const fs::path> glob) {
  std::set<fs::path> files;
  TRY(Descend(start, glob, files));
  std::vector<FoundModel> found;
  found.reserve(files.size());
  for (const fs::path& file : files) {
    const fs::path name = file.lexically_relative(start);
    found.push_back({Absolute(file), StaysInside(name) ? std::ranges::distance(name) : 1});
  }
  return found;
}

Expected<std::vector<FoundModel>> Glob(const fs::path& folder, const fs::path& pattern) {
  const std::vector<fs::path> parts(pattern.begin(), pattern.end());
  const auto wild = std::ranges::find_if(parts, HasWildcard);
  if (wild == parts.end()) {
    return Invalid("there is no {}", Printable((folder / pattern).native()));
  }
  fs::path start = folder;
  for (const fs::path& part : std::span(parts.begin(), wild)) start /= part;
  std::vector<FoundModel> found = TRY(Search(start, std::span(wild, parts.end())));
  if (!found.empty()) return found;
  return Invalid("no .onnx file matches {}", Printable((folder / pattern).native()));
}

}  // namespace

std::string FoundModel::Name() const {
  fs::path name;
  for (const fs::path& part : std::views::drop(file, std::ranges::distance(file) - parts)) {
    name /= part;
  }
  return ValidUtf8(name.native());
}

Expected<std::vector<FoundModel>> FindModels(const fs::path& path) {
  if (path.empty()) return Invalid("a model's path is empty");
  std::error_code error;
  if (!fs::is_directory(path, error)) return std::vector<FoundModel>{{Absolute(path)}};
  std::vector<FoundModel> found = TRY(Search(path, {}));
  if (found.empty()) return Invalid("{} holds no .onnx file", Printable(path.native()));
  return found;
}

Expected<std::vector<FoundModel>> MatchModels(const fs::path& folder, const fs::path& pattern) {
  if (pattern.empty()) return Invalid("a model's path is empty");
  std::error_code error;
  // A name may hold a wildcard's characters.
  std::vector<FoundModel> found = TRY(
      fs::exists(folder / pattern, error) ? FindModels(folder / pattern) : Glob(folder, pattern));
  for (FoundModel& model : found) {
    // Absolute() resolves links only on the way to a "..".
    for (const fs::path& base : {Absolute(folder / "."), fs::weakly_canonical(folder, error)}) {
      const fs::path name = model.file.lexically_relative(base);
      if (!name.empty() && StaysInside(name)) model.parts = std::ranges::distance(name);
    }
  }
  return found;
}

Expected<std::vector<FoundModel>> NameModels(const std::vector<FoundModel>& models) {
  std::map<fs::path, FoundModel> by_file;
  for (const FoundModel& model : models) {
    FoundModel& known = by_file.try_emplace(model.file, model).first->second;
    known.parts = std::max(known.parts, model.parts);
  }
  while (true) {
    std::map<std::string, std::vector<FoundModel*>> by_name;
    for (auto& [file, model] : by_file) by_name[model.Name()].push_back(&model);
    if (by_name.size() == by_file.size()) break;
    bool lengthened = false;
    for (const auto& [name, holders] : by_name) {
      for (FoundModel* model : holders) {
        if (holders.size() == 1 || model->parts == std::ranges::distance(model->file)) continue;
        ++model->parts;
        lengthened = true;
      }
    }
    if (!lengthened) return Invalid("two models' paths differ only in bytes that are not UTF-8");
  }
  return std::vector<FoundModel>(std::from_range, std::views::values(by_file));
}

}  // namespace opgrid
