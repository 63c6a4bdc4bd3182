#include "shared/models/data_files.h"

#include "shared/base/files.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

bool IsWithin(const fs::path& file, const fs::path& folder) {
  return StaysInside(file.lexically_relative(folder));
}

Expected<fs::path> FindDataFile(const fs::path& model, const std::string& location) {
  std::error_code error;
  fs::path file = fs::canonical(model.parent_path() / location, error);
  if (error || !fs::is_regular_file(file, error)) {
    return Invalid("its external data file '{}' is missing; it belongs beside the model", location);
  }
  // A download cache links both the model and its data into one other folder.
  if (!IsWithin(file, fs::canonical(model.parent_path(), error)) &&
      !IsWithin(file, fs::canonical(model, error).parent_path())) {
    return Invalid("its external data path '{}' is a link that leaves the model's folder",
                   location);
  }
  if (IsLfsPointer(TRY(ReadWhole(file)).view)) {
    return Invalid("its external data file '{}' is a Git LFS pointer; run 'git lfs pull'",
                   location);
  }
  return file;
}

}  // namespace

Expected<DataFiles> FindDataFiles(const fs::path& file, onnx::ModelProto& model) {
  DataFiles by_location;
  for (const onnx::TensorProto* tensor : AllTensors(model)) {
    const std::optional<ExternalPart> part = TRY(FindExternalPart(*tensor));
    if (!part) continue;
    fs::path& data = by_location[part->location];
    if (data.empty()) data = TRY(FindDataFile(file, part->location));
    std::error_code error;
    TRY(CheckPartFits(*part, fs::file_size(data, error)));
  }
  return by_location;
}

Expected<fs::path> LocatePart(const ExternalPart& part, const DataFiles& files) {
  const auto file = files.find(part.location);
  if (file == files.end()) return Invalid("its external data file '{}' is missing", part.location);
  std::error_code error;
  TRY(CheckPartFits(part, fs::file_size(file->second, error)));
  return file->second;
}

Expected<Value> ReadTensor(const onnx::TensorProto& tensor, const DataFiles& files) {
  const std::optional<ExternalPart> part = TRY(FindExternalPart(tensor));
  if (!part) return FromProto(tensor);
  const fs::path file = TRY(LocatePart(*part, files));
  return CheckedTensor(tensor.data_type(), Sizes(tensor.dims().begin(), tensor.dims().end()),
                       TRY(ReadPart(file, part->offset, part->length)));
}

Expected<> Internalise(onnx::TensorProto& tensor, const DataFiles& files) {
  if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return {};
  tensor.set_raw_data(TRY(ReadTensor(tensor, files)).data.view);
  tensor.clear_external_data();
  tensor.clear_data_location();
  return {};
}

}  // namespace opgrid
