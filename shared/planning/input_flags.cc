#include "shared/planning/input_flags.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <cstdlib>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/models/limits.h"
#include "shared/planning/npy.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

struct Assignment {
  std::string_view name;
  std::string_view setting;
};

Expected<Assignment> SplitAt(std::string_view text, size_t sign, std::string_view form) {
  if (sign == std::string_view::npos || sign == 0) return Invalid("write it as {}", form);
  return Assignment{absl::StripAsciiWhitespace(text.substr(0, sign)),
                    absl::StripAsciiWhitespace(text.substr(sign + 1))};
}

Expected<v1::InputOption> ShapeOption(std::string_view text) {
  const auto [name, sizes] = TRY(SplitAt(text, text.rfind('='), "NAME=1,3,224,224"));
  v1::InputOption option;
  option.set_name(ValidUtf8(name));
  *option.mutable_shape() = TRY(ParseShape(sizes));
  return option;
}

Expected<v1::InputOption> ValueOption(std::string_view text) {
  const auto [name, value] = TRY(SplitAt(text, text.find('='), "NAME=16000"));
  v1::InputOption option;
  option.set_name(ValidUtf8(name));
  option.set_value(ValidUtf8(value));
  return option;
}

/// A shell leaves the tilde in NAME=~/x.npy alone unless NAME could be a variable.
fs::path ExpandHome(std::string_view path) {
  const char* home = std::getenv("HOME");
  return path.starts_with("~/") && home != nullptr ? fs::path(home) / path.substr(2) : path;
}

Expected<v1::InputOption> FileOption(std::string_view text, const fs::path& scratch,
                                     Sources& sources) {
  const auto [name, path] = TRY(SplitAt(text, text.find('='), "NAME=FILE.npy or NAME=FILE.pb"));
  const fs::path file = ExpandHome(path);
  const Bytes bytes = TRY(ReadWhole(file));
  if (bytes.view.size() > limits::kMessageBytes) {
    return Invalid("it is past the limit of {} for an input", FormatSize(limits::kMessageBytes));
  }
  v1::InputOption option;
  option.set_name(ValidUtf8(name));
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
    return Invalid("it is an archive, such as an .npz file; save one array with numpy.save");
  } else {
    return Invalid("it is neither a .npy file nor a .pb file");
  }
  return option;
}

Expected<> Add(std::string_view flag, std::string_view text, Expected<v1::InputOption> option,
               Sources& sources) {
  if (!option) return Invalid("{} {}: {}", flag, Printable(text), option.error().message);
  for (const v1::InputOption& earlier : sources.options) {
    if (earlier.name() != option->name() || earlier.has_shape() != option->has_shape()) continue;
    if (earlier.SerializeAsString() == option->SerializeAsString()) return {};
    return Invalid("{} {}: another option already sets that", flag, Printable(text));
  }
  sources.options.push_back(*std::move(option));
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

Expected<> AddInputOptions(const InputFlags& flags, const fs::path& scratch, Sources& sources) {
  for (const std::string& text : flags.shapes)
    TRY(Add("--shape", text, ShapeOption(text), sources));
  for (const std::string& text : flags.values)
    TRY(Add("--value", text, ValueOption(text), sources));
  for (const std::string& text : flags.inputs) {
    TRY(Add("--input", text, FileOption(text, scratch, sources), sources));
  }
  return {};
}

}  // namespace opgrid
