#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "opgrid/v1/worker.pb.h"
#include "shared/base/error.h"
#include "shared/process/subprocess.h"
#include "shared/toolchain_id/toolchain_id.h"
#include "shared/toolchains/recipe.h"

namespace opgrid {

/// A recipe with its target and variant chosen.
class Toolchain {
 public:
  static Expected<Toolchain> Choose(Recipe recipe, std::string_view chip, std::string_view variant);

  /// The recipe's command or adapter, with every placeholder but {model} filled in.
  Command MakeCommand() const;
  /// The recipe's `install.check`, in the same environment.
  static Command MakeInstallCheck(const Recipe& recipe);
  std::vector<std::filesystem::path> Watched() const;
  v1::Abilities Abilities() const;
  /// The recipe's options, overridden by the variant's.
  std::string OptionsJson() const;

  /// From now on it runs in containers of this image, and nothing is installed on this machine.
  void RunIn(std::string image) { image_ = std::move(image); }
  /// Empty for a toolchain that runs on this machine.
  const std::string& image() const { return image_; }

  bool HasAdapter() const { return !recipe_.adapter.empty(); }
  bool RunsOnBoard() const { return recipe_.board.has_value(); }
  /// False if the board takes the model as it is.
  bool HasHostStep() const { return HasAdapter() || !recipe_.command.empty(); }
  const ToolchainId& id() const { return id_; }
  const Recipe& recipe() const { return recipe_; }

 private:
  Toolchain(ToolchainId id, Recipe recipe) : id_(std::move(id)), recipe_(std::move(recipe)) {}

  const Variant& ChosenVariant() const;
  Command CommandFor(const std::vector<std::string>& words) const;

  ToolchainId id_;
  Recipe recipe_;
  std::string image_;
};

}  // namespace opgrid
