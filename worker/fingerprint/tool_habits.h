#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "worker/fingerprint/ingredients.h"

namespace opgrid {

/// What a tool does to its own watched files without changing how it works. Anyone may be writing
/// there, so only what happens three times is put down to the tool.
class ToolHabits {
 public:
  static constexpr int kTimesToBlame = 3;

  /// Learns from the files that have appeared. A folder that gets one while the tool does not run
  /// has another writer, so its count begins again.
  void NoteNewFiles(const Ingredients& before, const Ingredients& after, bool tool_ran);
  /// Learns from the files that have a new stamp and the same contents.
  void NoteTouches(const Ingredients& before, const Ingredients& after);

  /// Takes out of `after` the new files that are named like the tool's own.
  void DropOwnFiles(const Ingredients& before, Ingredients& after) const;
  /// Whether only the file's contents count, as after a `chmod` in each job.
  bool Touches(const std::filesystem::path& file) const;

  /// Such as "sdk/log.*".
  std::vector<std::string> OwnFiles() const;

 private:
  using Clock = std::chrono::steady_clock;
  /// How the names of a folder's own files begin and end.
  using Pattern = std::pair<std::string, std::string>;

  struct Suspicion {
    int times = 0;
    Clock::time_point last;
    std::set<std::string> names;
  };

  bool IsOwn(const std::filesystem::path& path) const;

  // These two are by folder.
  std::map<std::filesystem::path, Suspicion> suspicions_;
  std::multimap<std::filesystem::path, Pattern> patterns_;
  std::map<std::filesystem::path, int> touches_;
};

}  // namespace opgrid
