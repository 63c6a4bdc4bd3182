#include "shared/sources/input_flags.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/models/limits.h"
#include "shared/sources/npy.h"
#include "shared/sources/sample_files.h"
#include "shared/sources/sample_settings.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

Expected<v1::InputOption> FileOption(const fs::path& file, const fs::path& scratch,
                                     Sources& sources) {
  const Bytes bytes = TRY(ReadWhole(file));
  if (bytes.view.size() > limits::kMessageBytes) {
    return Invalid("it is past the limit of {} for an input", FormatSize(limits::kMessageBytes));
  }
  sources.input_files.push_back(file);
  v1::InputOption option;
  if (IsNpy(bytes.view)) {
    const Value tensor = TRY(ParseNpy(bytes.view));
    const std::string digest = DigestOf(tensor.data.view);
    TRY(WriteFile(scratch / digest, tensor.data.view));
    sources.files_by_digest[digest] = scratch / digest;
    option.mutable_tensor()->set_element_type(tensor.type);
    option.mutable_tensor()->mutable_shape()->Assign(tensor.shape.begin(), tensor.shape.end());
    option.mutable_tensor()->set_data(digest);
  } else if (absl::AsciiStrToLower(file.extension().native()) == ".pb") {
    option.set_onnx_message(DigestOf(bytes.view));
    sources.files_by_digest[option.onnx_message()] = file;
  } else if (bytes.view.starts_with("PK")) {
    return Invalid(
        "it is an archive, such as an .npz file; give that to --samples, or save one array with "
        "numpy.save");
  } else {
    return Invalid("it is neither a .npy file nor a .pb file; --samples takes images");
  }
  return option;
}

Expected<> AddFlag(OptionKind kind, std::string_view text, const fs::path& scratch,
                   Sources& sources) {
  const v1::InputOption option =
      TRY(ParseInputOption(TRY(SplitFlag(kind, text)), "", scratch, sources));
  for (const v1::InputOption& earlier : sources.options) {
    if (!SetTheSame(earlier, option)) continue;
    if (earlier.SerializeAsString() == option.SerializeAsString()) return {};
    return Invalid("another option already sets that");
  }
  sources.options.push_back(option);
  return {};
}

}  // namespace

Expected<v1::Shape> ParseShape(std::string_view text) {
  static const RE2 wrapped(R"((?s)[\s"']*(?:torch\.Size\()?[\[({]?\s*(.*?)[\s\])}"']*)");
  static const RE2 size(R"(\+?(\d+)(?:[\s\pZ]*[,xX×*，][\s\pZ]*|[\s\pZ]+|$))");
  std::string_view rest = text;
  RE2::FullMatch(text, wrapped, &rest);
  v1::Shape shape;
  for (int64_t number = 0; RE2::Consume(&rest, size, &number);) shape.add_sizes(number);
  if (text.empty() || !rest.empty()) {
    return Invalid("a shape is whole numbers from 0 up, as in 1,3,224,224 or 1x3x224x224");
  }
  return shape;
}

std::string_view NameOf(OptionKind kind) {
  constexpr std::array kNames = {"shape", "value", "input", "samples", "preprocess", "measure"};
  return kNames.at(std::to_underlying(kind));
}

std::vector<std::pair<OptionKind, std::vector<std::string>>> ListFlags(const InputFlags& flags) {
  using enum OptionKind;
  return {{kShape, flags.shapes},
          {kValue, flags.values},
          {kInput, flags.inputs},
          {kSamples, flags.samples},
          {kPreprocess, flags.preprocessing},
          {kMeasure, flags.measures}};
}

Expected<TypedOption> SplitFlag(OptionKind kind, std::string_view text) {
  constexpr std::array kForms = {"NAME=1,3,224,224", "NAME=16000", "NAME=FILE.npy or NAME=FILE.pb",
                                 "PATH or NAME=PATH"};
  std::error_code error;
  const bool is_path = !text.contains('=') || fs::exists(ExpandHome(text), error);
  if (kind > OptionKind::kSamples || (kind == OptionKind::kSamples && is_path && !text.empty()))
    return TypedOption{kind, "", std::string(text)};
  // A name may hold the sign, which a shape cannot.
  const size_t sign = kind == OptionKind::kShape ? text.rfind('=') : text.find('=');
  if (sign == std::string_view::npos || sign == 0) {
    return Invalid("write it as {}", kForms.at(std::to_underlying(kind)));
  }
  return TypedOption{kind, std::string(absl::StripAsciiWhitespace(text.substr(0, sign))),
                     std::string(absl::StripAsciiWhitespace(text.substr(sign + 1)))};
}

// A shell leaves the tilde in NAME=~/x.npy alone unless NAME could be a variable.
fs::path ExpandHome(std::string_view path) {
  const char* home = std::getenv("HOME");
  return path.starts_with("~/") && home != nullptr ? fs::path(home) / path.substr(2) : path;
}

Expected<v1::InputOption> ParseInputOption(const TypedOption& typed, const fs::path& folder,
                                           const fs::path& scratch, Sources& sources) {
  v1::InputOption option;
  if (typed.kind == OptionKind::kShape) {
    *option.mutable_shape() = TRY(ParseShape(typed.setting));
  } else if (typed.kind == OptionKind::kValue) {
    option.set_value(ValidUtf8(typed.setting));
  } else if (typed.kind == OptionKind::kSamples) {
    *option.mutable_samples() = TRY(ListSampleFiles(folder / ExpandHome(typed.setting), sources));
  } else if (typed.kind == OptionKind::kPreprocess) {
    *option.mutable_preprocessing() = TRY(ParsePreprocessing(typed.setting));
  } else if (typed.kind == OptionKind::kMeasure) {
    *option.mutable_measure() = TRY(ParseTaskMeasure(typed.setting));
  } else {
    option = TRY(FileOption(folder / ExpandHome(typed.setting), scratch, sources));
  }
  option.set_name(ValidUtf8(typed.name));
  return option;
}

Expected<v1::InputOption> ParseShapeOption(const std::string& text) {
  Sources sources;
  TRY(AddFlag(OptionKind::kShape, text, {}, sources));
  return sources.options.front();
}

bool SetTheSame(const v1::InputOption& left, const v1::InputOption& right) {
  if (left.name() != right.name()) return false;
  return left.name().empty() ? left.setting_case() == right.setting_case()
                             : left.has_shape() == right.has_shape();
}

Expected<> AddInputOptions(const InputFlags& flags, const fs::path& scratch, Sources& sources) {
  for (const auto& [kind, texts] : ListFlags(flags)) {
    for (const std::string& text : texts) {
      if (const Expected<> added = AddFlag(kind, text, scratch, sources); !added) {
        return Invalid("--{} {}: {}", NameOf(kind), Printable(text), added.error().message);
      }
    }
  }
  return {};
}

}  // namespace opgrid
