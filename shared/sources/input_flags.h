#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "shared/base/error.h"
#include "shared/sources/sources.h"

namespace opgrid {

/// "1,3,224,224", "1x3x224x224", "[1, 3, 224, 224]" and the like. "[]" is a scalar.
Expected<v1::Shape> ParseShape(std::string_view text);

enum class OptionKind { kShape, kValue, kInput, kSamples, kPreprocess, kMeasure };

/// Its flag without the dashes, and its key in a suite.
std::string_view NameOf(OptionKind kind);

struct TypedOption {
  OptionKind kind;
  std::string name;
  std::string setting;
};

/// Each kind, with the texts of its flag.
std::vector<std::pair<OptionKind, std::vector<std::string>>> ListFlags(const InputFlags& flags);

/// Takes the name from the text of a flag, if it has one.
Expected<TypedOption> SplitFlag(OptionKind kind, std::string_view text);

std::filesystem::path ExpandHome(std::string_view path);

/// A file's path starts from `folder`, and the file is added to `sources`.
Expected<v1::InputOption> ParseInputOption(const TypedOption& typed,
                                           const std::filesystem::path& folder,
                                           const std::filesystem::path& scratch, Sources& sources);

/// "NAME=1,3,224,224".
Expected<v1::InputOption> ParseShapeOption(const std::string& text);

/// Whether only one of the two can hold. An input may have a shape as well as contents, and
/// options without a name exclude only their own kind.
bool SetTheSame(const v1::InputOption& left, const v1::InputOption& right);

/// Adds the options, and the files that they refer to, to `sources`.
Expected<> AddInputOptions(const InputFlags& flags, const std::filesystem::path& scratch,
                           Sources& sources);

}  // namespace opgrid
