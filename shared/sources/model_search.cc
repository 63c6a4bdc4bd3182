#include "shared/sources/model_search.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <fnmatch.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "shared/base/files.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/models/bytes.h"
#include "shared/models/limits.h"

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

bool HasModelName(const fs::path& path) {
  // macOS leaves a "._model.onnx" beside each file.
  return absl::EndsWithIgnoreCase(path.native(), ".onnx") &&
         !path.filename().native().starts_with("._");
}

/// It gives up early, since a hidden folder may be a whole Python environment.
bool SeemsToHoldModel(const fs::path& folder) {
  constexpr int kMostEntries = 2000;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (int seen = 0; entry != end(entry) && seen < kMostEntries; entry.increment(error), ++seen) {
    if (HasModelName(entry->path())) return true;
  }
  return false;
}

/// Continues a message that says that no model was found.
std::string DescribeSkipped(const Skipped& skipped) {
  return skipped.empty() ? "" : "; skipped " + JoinFirst(skipped, 3);
}

std::unexpected<Error> TooManyModels() {
  return Invalid("there are more models than the limit of {}", limits::kModels);
}

/// Finds the .onnx files that a glob leads to. A folder at its end stands for all that it holds.
class ModelWalk {
 public:
  using Parts = std::span<const fs::path>;

  ModelWalk(fs::path start, Skipped& skipped) : start_(std::move(start)), skipped_(skipped) {}

  Expected<std::set<fs::path>> Run(Parts glob) && {
    TRY(Descend(start_, glob));
    // Links come last, so that a folder with a name of its own in the tree keeps that name.
    follows_links_ = true;
    while (!links_.empty()) {
      const auto [link, rest] = links_.extract(links_.begin()).value();
      if (StaysInside(Resolved(start_).lexically_relative(Resolved(link))) &&
          Resolved(start_) != Resolved(link)) {
        Skip(link, "it is a link to a folder above the one that is searched");
      } else {
        TRY(Descend(link, glob.last(rest)));
      }
    }
    return std::move(files_);
  }

 private:
  static fs::path Resolved(const fs::path& path) {
    std::error_code error;
    return fs::canonical(path, error);
  }

  void Skip(const fs::path& path, std::string_view reason) {
    skipped_.insert(std::format("{}: {}", Printable(path.lexically_normal().native()), reason));
  }

  Expected<> Descend(const fs::path& at, Parts rest) {
    std::error_code error;
    if (!fs::is_directory(at, error)) return Take(at, rest);
    if (!rest.empty() && !HasWildcard(rest.front())) {
      return Descend(at / rest.front(), rest.subspan(1));
    }
    const bool any_depth = rest.empty() || rest.front() == "**";
    if (any_depth && rest.size() == 1) rest = {};
    // Below a link, the walk may come to a folder for the second time, or go round for ever.
    const bool is_new = visited_.emplace(Resolved(at), rest.size()).second;
    if (!is_new && follows_links_) return {};
    if (any_depth && !rest.empty()) TRY(Descend(at, rest.subspan(1)));
    for (fs::directory_iterator entry(at, error), end; !error && entry != end;
         entry.increment(error)) {
      const char* const pattern = any_depth ? "*" : rest.front().c_str();
      TRY(Consider(*entry, pattern, any_depth ? rest : rest.subspan(1), any_depth));
    }
    if (error) return Invalid("cannot read {}: {}", Printable(at.native()), error.message());
    return {};
  }

  Expected<> Consider(const fs::directory_entry& entry, const char* pattern, Parts rest,
                      bool any_depth) {
    const fs::path& path = entry.path();
    const std::string name = path.filename();
    if (fnmatch(pattern, name.c_str(), 0) != 0) return {};
    std::error_code error;
    const bool is_folder = entry.is_directory(error);
    if (fnmatch(pattern, name.c_str(), FNM_PERIOD) != 0) {
      if (is_folder ? SeemsToHoldModel(path) : rest.empty() && HasModelName(path)) {
        Skip(path, "it is hidden");
      }
    } else if (is_folder && HoldsCases(path)) {
      Skip(path, "it holds the cases that 'opgrid shard' wrote");
    } else if (is_folder && any_depth && entry.is_symlink(error)) {
      links_.emplace(path, rest.size());
    } else {
      return Descend(path, rest);
    }
    return {};
  }

  Expected<> Take(const fs::path& file, Parts rest) {
    std::error_code error;
    if (!fs::exists(fs::symlink_status(file, error))) return {};
    if (rest.empty() && absl::EndsWithIgnoreCase(file.native(), ".onnx")) {
      files_.insert(file);
    } else if (!fs::exists(file, error) && !HasModelName(file)) {
      Skip(file, "it is a link that leads nowhere");
    }
    if (files_.size() > limits::kModels) return TooManyModels();
    return {};
  }

  const fs::path start_;
  Skipped& skipped_;
  std::set<fs::path> files_;
  bool follows_links_ = false;
  /// Each of these two pairs a folder with the number of the glob's parts that are left there.
  std::set<std::pair<fs::path, size_t>> visited_;
  std::set<std::pair<fs::path, size_t>> links_;
};

/// Each is named by its path from `start`.
Expected<std::vector<FoundModel>> Search(const fs::path& start, std::span<const fs::path> glob,
                                         Skipped& skipped) {
  const std::set<fs::path> files = TRY(ModelWalk(start, skipped).Run(glob));
  std::vector<FoundModel> found;
  found.reserve(files.size());
  for (const fs::path& file : files) {
    const fs::path name = file.lexically_relative(start);
    found.push_back({Absolute(file), StaysInside(name) ? std::ranges::distance(name) : 1});
  }
  return found;
}

Expected<std::vector<FoundModel>> Glob(const fs::path& folder, const fs::path& pattern,
                                       Skipped& skipped) {
  const std::vector<fs::path> parts(pattern.begin(), pattern.end());
  const auto wild = std::ranges::find_if(parts, HasWildcard);
  if (wild == parts.end()) {
    return Invalid("there is no {}", Printable((folder / pattern).native()));
  }
  fs::path start = folder;
  for (const fs::path& part : std::span(parts.begin(), wild)) start /= part;
  std::vector<FoundModel> found = TRY(Search(start, std::span(wild, parts.end()), skipped));
  if (!found.empty()) return found;
  return Invalid("no .onnx file matches {}{}", Printable((folder / pattern).native()),
                 DescribeSkipped(skipped));
}

/// Returns false if the name says all there is.
bool Lengthen(FoundModel& model) {
  if (!model.shows_bytes && model.Name().contains("\uFFFD")) {
    model.shows_bytes = true;
    return true;
  }
  if (model.parts == std::ranges::distance(model.file)) return false;
  ++model.parts;
  return true;
}

}  // namespace

std::string FoundModel::Name() const {
  fs::path name;
  for (const fs::path& part : std::views::drop(file, std::ranges::distance(file) - parts)) {
    name /= part;
  }
  return shows_bytes ? absl::CHexEscape(name.native()) : ValidUtf8(name.native());
}

Expected<std::vector<FoundModel>> FindModels(const fs::path& path, Skipped& skipped) {
  if (path.empty()) return Invalid("a model's path is empty");
  std::error_code error;
  if (!fs::is_directory(path, error)) return std::vector<FoundModel>{{Absolute(path)}};
  std::vector<FoundModel> found = TRY(Search(path, {}, skipped));
  if (!found.empty()) return found;
  return Invalid("{} holds no .onnx file{}", Printable(path.native()), DescribeSkipped(skipped));
}

Expected<std::vector<FoundModel>> MatchModels(const fs::path& folder, const fs::path& pattern,
                                              Skipped& skipped) {
  if (pattern.empty()) return Invalid("a model's path is empty");
  std::error_code error;
  // A name may hold a wildcard's characters.
  std::vector<FoundModel> found =
      TRY(fs::exists(folder / pattern, error) ? FindModels(folder / pattern, skipped)
                                              : Glob(folder, pattern, skipped));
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
  if (by_file.size() > limits::kModels) return TooManyModels();
  while (true) {
    std::map<std::string, std::vector<FoundModel*>> by_name;
    for (auto& [file, model] : by_file) by_name[model.Name()].push_back(&model);
    if (by_name.size() == by_file.size()) break;
    bool lengthened = false;
    for (const auto& [name, holders] : by_name) {
      for (FoundModel* model : holders) {
        if (holders.size() > 1) lengthened |= Lengthen(*model);
      }
    }
    if (!lengthened) return Invalid("two models cannot be given different names");
  }
  return std::vector<FoundModel>(std::from_range, std::views::values(by_file));
}

}  // namespace opgrid
