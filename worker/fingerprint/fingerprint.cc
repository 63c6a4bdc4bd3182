#include "worker/fingerprint/fingerprint.h"

#include <cstdlib>

#include "shared/base/digest.h"

namespace opgrid {

/// The build generates it.
const char* JudgingDigest();

std::string Fingerprint(const Toolchain& toolchain, const Ingredients& ingredients,
                        const std::string& software) {
  Hasher hasher;
  hasher.AddField(JudgingDigest()).AddField(software);
  hasher.AddField(toolchain.id().Text()).AddField(toolchain.recipe().digest);
  if (toolchain.image().empty()) {
    // These choose which code a program loads.
    for (const char* variable : {"LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"}) {
      const char* value = std::getenv(variable);
      hasher.AddField(value == nullptr ? "" : value);
    }
  }
  std::multiset<std::pair<std::string, std::string>> by_name;
  for (const auto& [path, ingredient] : ingredients) {
    if (!ingredient.name.empty()) by_name.emplace(ingredient.name, ingredient.digest);
  }
  for (const auto& [name, digest] : by_name) hasher.AddField(name).AddField(digest);
  return hasher.Finish();
}

}  // namespace opgrid
