#include "cli/output/trial_folder.h"

#include <fcntl.h>
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>

#include "shared/base/files.h"
#include "shared/models/model_file.h"
#include "shared/models/value_blobs.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

using Declarations = google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>;

/// A large tensor goes from its blob to the file without a copy in between.
Expected<> WriteValue(const Value& value, const onnx::TypeProto& type, std::string_view name,
                      const fs::path& path) {
  if (!value.IsNumeric() || type.has_optional_type())
    return WriteFile(path, SerializeValue(value, type, name));
  // The raw data is the message's last field, and here it ends with its length, one zero byte.
  std::string head = SerializeValue({value.type, value.shape}, type, name);
  std::array<uint8_t, 10> length{};
  uint8_t* const end = google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
      value.data.view.size(), length.data());
  head.pop_back();
  head.append(length.data(), end);
  File file = TRY(File::Open(path, O_WRONLY | O_CREAT | O_TRUNC));
  TRY(file.Write(head));
  return file.Write(value.data.view);
}

Expected<> WriteValues(const auto& values, const Declarations& declared, std::string_view stem,
                       const BlobStore& blobs, const fs::path& folder) {
  for (int index = 0; index < values.size(); ++index) {
    if (!values[index].has_value()) continue;
    const std::string& name = values[index].name();
    const auto info = std::ranges::find(declared, name, &onnx::ValueInfoProto::name);
    const onnx::TypeProto type = info == declared.end() ? onnx::TypeProto() : info->type();
    const Value value = TRY(LoadValue(values[index].value(), blobs));
    TRY(WriteValue(value, type, name, folder / std::format("{}_{}.pb", stem, index)));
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

Expected<> WriteActualOutputs(const v1::Trial& trial,
                              const google::protobuf::RepeatedPtrField<v1::NamedValue>& outputs,
                              const BlobStore& blobs, const fs::path& folder) {
  if (outputs.empty()) return {};
  // Each takes the number of its expected output.
  google::protobuf::RepeatedPtrField<v1::NamedValue> numbered;
  for (const v1::ExpectedOutput& expected : trial.outputs()) {
    const auto actual = std::ranges::find(outputs, expected.name(), &v1::NamedValue::name);
    *numbered.Add() = actual == outputs.end() ? v1::NamedValue() : *actual;
  }
  const onnx::ModelProto model = TRY(ReadModel(folder / "model.onnx"));
  return WriteValues(numbered, model.graph().output(), "actual", blobs, folder / "test_data_set_0");
}

}  // namespace opgrid
