#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/worker.pb.h"
#include "shared/base/error.h"
#include "shared/toolchains/tunable.h"

namespace re2 {
class RE2;
}

namespace opgrid {

/// Gives a command's run a verdict when a line of its output matches.
struct Rule {
  std::shared_ptr<const re2::RE2> match;
  v1::Verdict verdict = v1::VERDICT_UNSPECIFIED;
  v1::RefusedFor refused_for = v1::REFUSED_FOR_UNSPECIFIED;
};

struct Packages {
  std::vector<std::string> conda;
  std::vector<std::string> pip;
  std::vector<std::string> pip_no_deps;
  /// Files that the packages bring, and that must go. Relative to the environment.
  std::vector<std::string> remove;
  /// A command that succeeds only if the installed tool loads.
  std::vector<std::string> check;
};

/// What a variant may set differently from its recipe.
struct Variant {
  std::optional<v1::Precision> precision;
  std::string options_json = "{}";
};

/// What runs on a device after the host has compiled. docs/boards.md describes the keys.
struct BoardStep {
  /// Files and folders for the device: absolute, relative to the case's folder, kSendModel or
  /// kSendInputs.
  std::vector<std::string> send;
  /// Shell scripts.
  std::string run;
  std::string versions;
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  std::vector<Rule> rules;
  /// The compiler's targets that this step cannot serve, each with the reason.
  std::map<std::string, std::string> not_for;
};

/// What makes a bundle's compiled file. docs/bundles.md says what the script must offer.
struct BundleScript {
  std::filesystem::path file;
  /// Of the compiled file: ".rknn".
  std::string suffix;
  /// For the targets whose file has another.
  std::map<std::string, std::string> suffix_for;
  /// What the script imports. They go into the bundle beside it.
  std::vector<std::filesystem::path> modules;
};

inline constexpr std::string_view kSendModel = "{model}";
inline constexpr std::string_view kSendInputs = "{inputs}";

/// A toolchain's YAML file. docs/toolchains.md describes the keys.
struct Recipe {
  std::filesystem::path file;
  std::string digest;

  std::string name;
  std::string version;
  std::string description;
  /// For a chain of tools: which of them a mismatch belongs to.
  std::string numbers_from;
  bool untried = false;

  std::optional<BoardStep> board;
  /// The recipe that everything below was taken from, if this one names another.
  std::shared_ptr<const Recipe> compiler;

  /// One of these two is set, or with a board at most one.
  std::vector<std::string> command;
  std::vector<std::string> adapter;
  std::vector<Rule> rules;
  /// The tool gets a model that declares the shapes of the case's inputs.
  bool fixed_shapes = false;
  /// Its containers get the machine's GPUs.
  bool gpu = false;

  Tunables tunables;
  std::optional<BundleScript> bundle;

  /// Unset when the tool is already on the machine.
  std::optional<Packages> install;
  std::map<std::string, std::string> environment;
  std::vector<std::string> watch;
  std::chrono::milliseconds timeout = std::chrono::minutes(5);
  uint64_t memory = uint64_t{16} << 30;

  v1::Abilities abilities;
  std::vector<std::string> targets;
  bool any_target = false;
  /// Targets by their chips' common names, which are in lower case.
  std::map<std::string, std::string> chips;

  /// The target that a chip's common name stands for. Any other text stays as it is.
  std::string TargetFor(std::string_view chip) const;
  Variant base;
  std::map<std::string, Variant> variants;

  /// A compiler can take many times as long at the level that users ship.
  std::chrono::milliseconds TimeoutFor(bool optimises) const {
    constexpr int kTimeoutsToOptimise = 10;
    return optimises ? kTimeoutsToOptimise * timeout : timeout;
  }

  /// The recipe whose name, version and folder are those of the tool on this machine.
  const Recipe& Host() const { return compiler ? *compiler : *this; }
};

std::filesystem::path AdapterFolder();

Expected<Recipe> LoadRecipe(const std::filesystem::path& file);

}  // namespace opgrid
