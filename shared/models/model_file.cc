#include "shared/models/model_file.h"

#include <absl/strings/numbers.h>
#include <google/protobuf/io/coded_stream.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "shared/base/files.h"
#include "shared/base/units.h"
#include "shared/models/limits.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

struct Lookalike {
  /// Matches from the first byte.
  std::string_view pattern;
  std::string_view cause;
};

constexpr auto kLookalikes = std::to_array<Lookalike>({
    {R"((?i)(\xEF\xBB\xBF)?\s*<(!doctype html|html|head|body|!--|\?xml.*<html))",
     "it is a web page, not an ONNX model; download the raw file instead"},
    {R"(....TFL3)", "it is a TensorFlow Lite model, not an ONNX model; convert it with tf2onnx"},
    {R"(....ORTM)",
     "it is in ONNX Runtime's .ort format; use the ONNX model that it was made from"},
    {R"(PK\x03\x04.*(data\.pkl|constants\.pkl|/\.data/|archive_format))",
     "it is a PyTorch file, not an ONNX model; export it with torch.onnx.export"},
    {R"(\x80[\x02-\x05](\x95.{8})?\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19)",
     "it is a PyTorch file, not an ONNX model; export it with torch.onnx.export"},
    {R"(\x80[\x02-\x05])",
     "it is a Python pickle, such as a PyTorch file, not an ONNX model; export it to ONNX"},
    {R"(PK\x03\x04)",
     "it is a zip archive, such as a PyTorch or Keras file, not an ONNX model; unpack or export "
     "it"},
    {R"(\x1F\x8B|\xFD7zXZ|\x28\xB5\x2F\xFD|BZh|7z\xBC\xAF|.{257}ustar)",
     "it is an archive, not an ONNX model; unpack it first"},
    {R"(\x89HDF)", "it is an HDF5 file, such as a Keras model, not an ONNX model; convert it"},
    {R"(GGUF)", "it is a GGUF model, not an ONNX model"},
    {R"(....\x00{4}\{")", "it is a safetensors file, which holds weights but no ONNX graph"},
    {R"(\x93NUMPY)", "it is a NumPy array, not an ONNX model; pass it with --input NAME=FILE"},
    {R"((\xEF\xBB\xBF)?[\t\n\r\x20-\x7E]+$)", "it is text, not a binary ONNX model"},
    // Every writer starts with the IR version.
    {R"(\x08[\x01-\x1F]([\x12\x1A\x22\x28\x32\x3A\x42]|$))",
     "it starts like an ONNX model but is truncated or damaged; copy or download it again"},
});

std::string_view Diagnose(std::string_view bytes) {
  if (bytes.empty()) return "the file is empty";
  if (IsLfsPointer(bytes)) return "it is a Git LFS pointer, not the model; run 'git lfs pull'";
  RE2::Options options(RE2::Latin1);
  options.set_dot_nl(true);
  for (const auto& [pattern, cause] : kLookalikes) {
    std::string_view head = bytes.substr(0, 1024);
    if (RE2::Consume(&head, RE2(pattern, options))) return cause;
  }
  return "it is not an ONNX model";
}

int Nesting(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes) {
  int deepest = 0;
  for (const auto& node : nodes) {
    for (const Subgraph& subgraph : Subgraphs(node)) {
      deepest = std::max(deepest, 1 + Nesting(subgraph.graph->node()));
    }
  }
  return deepest;
}

}  // namespace

bool IsLfsPointer(std::string_view bytes) {
  return bytes.substr(0, 64).contains("version https://git-lfs");
}

Expected<onnx::ModelProto> ParseModel(std::string_view bytes) {
  if (bytes.size() > limits::kMessageBytes) {
    return Invalid("its {} are past the limit of {} for an ONNX file; save it with external data",
                   FormatSize(bytes.size()), FormatSize(limits::kMessageBytes));
  }
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  // Far enough to tell a deep model from a damaged one.
  stream.SetRecursionLimit(100 * limits::kNesting);
  onnx::ModelProto model;
  const bool parsed = model.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
  if (Nesting(model.graph().node()) > limits::kNesting) {
    return Invalid("its subgraphs are nested past the limit of {} levels", limits::kNesting);
  }
  // The opsets follow the graph, so a file that was cut between the two still parses.
  const bool has_opsets = model.opset_import_size() > 0 || model.ir_version() < 3;
  if (!parsed || !model.has_graph()) return Invalid("{}", Diagnose(bytes));
  if (!has_opsets) return Invalid("it names no opset, so it is truncated or was built wrongly");
  if (model.graph().node().empty()) return Invalid("its graph has no nodes");
  return model;
}

Expected<onnx::ModelProto> ReadModel(const std::filesystem::path& file) {
  return ParseModel(TRY(ReadWhole(file)).view);
}

Expected<std::optional<ExternalPart>> FindExternalPart(const onnx::TensorProto& tensor) {
  if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return std::nullopt;
  const Sizes shape(tensor.dims().begin(), tensor.dims().end());
  TRY(WithContext(std::format("tensor '{}'", tensor.name()),
                  CheckTensorSize(tensor.data_type(), shape, limits::kConstantBytes)));
  ExternalPart part{.length =
                        CountBytes(*FindElementType(tensor.data_type()), *CountElements(shape))};
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") part.location = entry.value();
    if (entry.key() == "offset" && !absl::SimpleAtoi(entry.value(), &part.offset)) {
      return Invalid("tensor '{}' has the offset '{}'", tensor.name(), entry.value());
    }
  }
  if (part.location.empty()) return Invalid("tensor '{}' names no data file", tensor.name());
  if (!StaysInside(part.location)) {
    return Invalid("its external data path '{}' leaves the model's folder", part.location);
  }
  part.location = std::filesystem::path(part.location).lexically_normal();
  return part;
}

Expected<> CheckPartFits(const ExternalPart& part, uint64_t size) {
  if (part.offset <= size && part.length <= size - part.offset) return {};
  return Invalid(
      "its external data file '{}' is truncated: it has {} bytes, and a tensor takes {} "
      "from byte {}",
      part.location, size, part.length, part.offset);
}

}  // namespace opgrid
