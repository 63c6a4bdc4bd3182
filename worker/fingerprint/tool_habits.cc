#include "worker/fingerprint/tool_habits.h"

#include <absl/strings/match.h>

#include <algorithm>

namespace opgrid {
namespace {

constexpr std::chrono::minutes kSuspicionLasts{10};

std::pair<std::string, std::string> FindPattern(const std::set<std::string>& names) {
  std::string_view start = *names.begin();
  std::string_view end = start;
  for (const std::string& name : names) {
    start = absl::FindLongestCommonPrefix(start, name);
    end = absl::FindLongestCommonSuffix(end, name);
  }
  // Process ids and times share their first digits only for a while.
  start = start.substr(0, start.find_first_of("0123456789"));
  end = end.substr(end.find_last_of("0123456789") + 1);
  return {std::string(start), std::string(end)};
}

}  // namespace

void ToolHabits::NoteNewFiles(const Ingredients& before, const Ingredients& after, bool tool_ran) {
  std::map<std::filesystem::path, std::set<std::string>> by_folder;
  for (const auto& [path, ingredient] : after) {
    if (!before.contains(path) && before.contains(path.parent_path()) && !IsOwn(path)) {
      by_folder[path.parent_path()].insert(path.filename());
    }
  }
  const Clock::time_point now = Clock::now();
  for (auto& [folder, names] : by_folder) {
    Suspicion& suspicion = suspicions_[folder];
    if (!tool_ran || now - suspicion.last > kSuspicionLasts) suspicion = {};
    if (!tool_ran) continue;
    suspicion.last = now;
    suspicion.names.merge(names);
    if (++suspicion.times < kTimesToBlame) continue;
    patterns_.emplace(folder, FindPattern(suspicion.names));
    suspicion = {};
  }
}

void ToolHabits::NoteTouches(const Ingredients& before, const Ingredients& after) {
  for (const auto& [path, now] : after) {
    const auto old = before.find(path);
    if (old != before.end() && now.kind == Ingredient::Kind::kFile &&
        old->second.stamp != now.stamp && old->second.digest == now.digest) {
      ++touches_[path];
    }
  }
}

void ToolHabits::DropOwnFiles(const Ingredients& before, Ingredients& after) const {
  if (patterns_.empty()) return;
  std::erase_if(after, [&](const auto& each) {
    for (auto path = each.first; path.has_relative_path() && !before.contains(path);
         path = path.parent_path()) {
      if (IsOwn(path)) return true;
    }
    return false;
  });
}

bool ToolHabits::Touches(const std::filesystem::path& file) const {
  return touches_.contains(file) && touches_.at(file) >= kTimesToBlame;
}

std::vector<std::string> ToolHabits::OwnFiles() const {
  std::vector<std::string> files;
  for (const auto& [folder, pattern] : patterns_) {
    files.push_back(folder / (pattern.first + "*" + pattern.second));
  }
  return files;
}

bool ToolHabits::IsOwn(const std::filesystem::path& path) const {
  const std::string name = path.filename();
  const auto [first, last] = patterns_.equal_range(path.parent_path());
  return std::any_of(first, last, [&](const auto& each) {
    return name.starts_with(each.second.first) && name.ends_with(each.second.second);
  });
}

}  // namespace opgrid
