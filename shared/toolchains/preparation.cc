#include "shared/toolchains/preparation.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "shared/toolchains/catalog.h"
#include "shared/toolchains/docker.h"

namespace opgrid {
namespace {

Expected<> AssignImage(const std::string& flag, std::vector<Toolchain>& toolchains) {
  const size_t equals = flag.find('=');
  const bool is_for_all = equals == std::string::npos;
  const std::string image = is_for_all ? flag : flag.substr(equals + 1);
  if (image.empty()) return Invalid("--image {}: the image's name is missing", flag);
  bool is_used = false;
  for (Toolchain& toolchain : toolchains) {
    if (!is_for_all && toolchain.id().Text() != flag.substr(0, equals)) continue;
    toolchain.RunIn(image);
    is_used = true;
  }
  if (!is_used) return Invalid("--image {}: no -t has that id", flag);
  return {};
}

}  // namespace

std::string DefaultImage(const Recipe& recipe) {
  return std::format("opgrid/{}:{}", absl::AsciiStrToLower(recipe.Host().name),
                     recipe.Host().version);
}

Expected<std::vector<Toolchain>> ChooseToolchains(const ToolchainFlags& flags) {
  std::vector<Toolchain> toolchains = TRY(ResolveToolchains(flags.toolchains));
  for (Toolchain& toolchain : toolchains) {
    if (flags.docker && toolchain.HasHostStep()) toolchain.RunIn(DefaultImage(toolchain.recipe()));
  }
  for (const std::string& flag : flags.images) TRY(AssignImage(flag, toolchains));
  return toolchains;
}

Expected<> Prepare(const std::vector<Toolchain>& toolchains, const std::stop_token& stop,
                   const Announcer& announce) {
  for (const Toolchain& toolchain : toolchains) {
    const std::string id = toolchain.id().Text();
    if (toolchain.recipe().untried) {
      announce(id + " has never been tried " +
               (toolchain.RunsOnBoard() ? "on hardware" : "with the real tool"));
    }
    if (toolchain.image().empty()) {
      TRY(EnsureInstalled(toolchain.recipe(), stop, announce));
    } else {
      TRY(WithContext(std::format("{} needs the image {} ('opgrid toolchains image' builds one)",
                                  id, toolchain.image()),
                      ImageId(toolchain.image())));
    }
    for (const std::filesystem::path& path : toolchain.Watched()) {
      if (std::error_code error; exists(path, error) || error) continue;
      return Invalid("{}: 'watch' names {}, which does not exist; name a file or a folder",
                     toolchain.recipe().file.native(), path.native());
    }
  }
  return {};
}

Expected<std::optional<Toolchain>> InstallSecondOpinion(const std::vector<Toolchain>& toolchains,
                                                        const std::stop_token& stop,
                                                        const Announcer& announce) {
  const auto gives_it = [](const Toolchain& toolchain) {
    return toolchain.id().Text() == kSecondOpinionToolchain;
  };
  const auto returns_numbers = [](const Toolchain& toolchain) {
    return toolchain.HasAdapter() || toolchain.RunsOnBoard();
  };
  if (std::ranges::none_of(toolchains, returns_numbers) ||
      std::ranges::any_of(toolchains, gives_it)) {
    return std::nullopt;
  }
  Toolchain reference = TRY(ResolveToolchain(kSecondOpinionToolchain));
  const Expected<> installed = EnsureInstalled(reference.recipe(), stop, announce);
  if (installed) return reference;
  if (stop.stop_requested()) return std::unexpected(installed.error());
  announce(installed.error().message + "; mismatches will be unconfirmed");
  return std::nullopt;
}

}  // namespace opgrid
