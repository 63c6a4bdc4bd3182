#include "cli/farm/recipe_memory.h"

#include <filesystem>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/locations.h"

namespace opgrid {
namespace {

std::filesystem::path NoteFor(const std::string& id) {
  return HomeFolder() / "recipes" / DigestOf(id);
}

}  // namespace

Expected<> RememberRecipe(const Toolchain& toolchain) {
  const ToolchainId& id = toolchain.id();
  const std::filesystem::path note = NoteFor(id.Text());
  const std::string choices = id.Text().substr(ToolchainId{id.name, id.version}.Text().size());
  TRY(CreateFolders(note.parent_path()));
  // A built-in recipe is found by its id, wherever opgrid is installed by then.
  const bool is_built_in = toolchain.recipe().file.parent_path() == DataFolder() / "toolchains";
  return ReplaceFile(note, is_built_in ? id.Text() : toolchain.recipe().file.native() + choices);
}

std::string RecallRecipe(const std::string& id) { return ReadFile(NoteFor(id)).value_or(id); }

}  // namespace opgrid
