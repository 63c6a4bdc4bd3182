#include "worker/fingerprint/toolchain_files.h"

#include <algorithm>

#include "shared/base/files.h"
#include "shared/process/stop_signals.h"

namespace opgrid {
namespace {

constexpr std::chrono::milliseconds kPauseBetweenControls{100};

}  // namespace

Expected<> ToolchainFiles::Refresh(const ToolchainRecord& record) {
  written_by_control_.clear();
  Ingredients now = TRY(List());
  for (auto& [path, ingredient] : now) ingredient.digest = record.Recall(path, ingredient.stamp);
  Adopt(std::move(now));
  return {};
}

Expected<> ToolchainFiles::Settle(const std::function<Expected<>()>& control,
                                  const std::stop_token& stop) {
  Paths suspects;
  Paths changes;
  for (int round = 1;; ++round) {
    TRY(control());
    changes = TRY(Look(/*tool_ran=*/true));
    if (changes.empty()) return {};
    if (round == 1) suspects = changes;
    std::erase_if(suspects, [&](const auto& path) { return !changes.contains(path); });
    if (round == ToolHabits::kTimesToBlame) break;

    if (!SleepFor(kPauseBetweenControls, stop)) return Failed("interrupted");
    for (const auto& path : TRY(Look(*batches_ > 0))) suspects.erase(path);
  }
  for (const auto& path : changes) {
    if (!suspects.contains(path)) {
      return Failed("{} keeps changing: {}", toolchain_->id().Text(), path.native());
    }
    ingredients_.erase(path);
  }
  written_by_control_ = std::move(suspects);
  return {};
}

std::string ToolchainFiles::FindChange(bool thorough) {
  const auto is_as_before = [](const auto& each) {
    return StampOf(each.first) == each.second.stamp;
  };
  if (!thorough && std::ranges::all_of(ingredients_, is_as_before)) return "";
  Expected<Ingredients> now = List();
  if (!now) return now.error().message;
  habits_.NoteNewFiles(ingredients_, *now, *batches_ > 0);
  habits_.DropOwnFiles(ingredients_, *now);
  // Reading a large file that has changed would hold up the news that it has.
  AddDigests(*now, ingredients_, [this](const auto& path) { return habits_.Touches(path); });
  const Paths changes = ListChangesTo(*now);
  if (!changes.empty()) return *changes.begin();
  ingredients_ = *std::move(now);
  return "";
}

std::vector<std::string> ToolchainFiles::Unwatched() const {
  std::vector<std::string> files = habits_.OwnFiles();
  files.append_range(written_by_control_);
  return files;
}

Expected<Ingredients> ToolchainFiles::List() const {
  Ingredients all = TRY(ListIngredients(*toolchain_));
  for (const std::filesystem::path& own : written_by_control_) all.erase(own);
  return all;
}

Paths ToolchainFiles::Adopt(Ingredients now) {
  habits_.DropOwnFiles(ingredients_, now);
  AddDigests(now, ingredients_);
  habits_.NoteTouches(ingredients_, now);
  Paths changes = ListChangesTo(now);
  ingredients_ = std::move(now);
  return changes;
}

Expected<Paths> ToolchainFiles::Look(bool tool_ran) {
  Ingredients now = TRY(List());
  habits_.NoteNewFiles(ingredients_, now, tool_ran);
  return Adopt(std::move(now));
}

Paths ToolchainFiles::ListChangesTo(const Ingredients& now) const {
  Paths changes;
  for (const auto& [one, other] :
       {std::pair(&ingredients_, &now), std::pair(&now, &ingredients_)}) {
    for (const auto& [path, ingredient] : *one) {
      const auto twin = other->find(path);
      if (twin == other->end()) {
        if (!ingredient.name.empty()) changes.insert(path);
        continue;
      }
      // A file that was changed and changed back shows only in its stamp.
      const auto sign = habits_.Touches(path) ? &Ingredient::digest : &Ingredient::stamp;
      if (twin->second.name != ingredient.name || (ingredient.kind != Ingredient::Kind::kFolder &&
                                                   twin->second.*sign != ingredient.*sign)) {
        changes.insert(path);
      }
    }
  }
  return changes;
}

}  // namespace opgrid
