#include "shared/models/trial_folder.h"

#include <algorithm>

#include "shared/base/files.h"
#include "shared/models/model_file.h"
#include "shared/models/value_blobs.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

using Declarations = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;

Expected<> WriteValues(const auto& values, const Declarations& declared, std::string_view stem,
                       const BlobStore& blobs, const fs::path& folder) {
  for (int index = 0; index < values.size(); ++index) {
    if (!values[index].has_value()) continue;
    const std::string& name = values[index].name();
    const auto info = std::ranges::find(declared, name, &onnx::ValueInfoProto::name);
    const onnx::TypeProto type = info == declared.end() ? onnx::TypeProto() : info->type();
    const Value value = TRY(LoadValue(values[index].value(), blobs));
    TRY(WriteFile(folder / std::format("{}_{}.pb", stem, index),
                  SerializeValue(value, type, name)));
  }
  return {};
}

}  // namespace

Expected<> WriteTrialFolder(const v1::Trial& trial, const BlobStore& blobs,
                            const fs::path& folder) {
  const fs::path data = folder / "test_data_set_0";
  // An earlier output must not outlive the inputs that it belongs to.
  std::error_code nothing_there;
  fs::remove_all(data, nothing_there);
  TRY(CreateFolders(data));
  TRY(blobs.CopyTo(trial.model(), folder / "model.onnx"));
  for (const v1::ExternalFile& file : trial.external_files()) {
    if (!StaysInside(file.location())) return Invalid("'{}' leaves its folder", file.location());
    TRY(blobs.CopyTo(file.digest(), folder / file.location()));
  }
  const onnx::ModelProto model = TRY(ReadModel(folder / "model.onnx"));
  TRY(WriteValues(trial.inputs(), model.graph().input(), "input", blobs, data));
  return WriteValues(trial.outputs(), model.graph().output(), "output", blobs, data);
}

}  // namespace opgrid
