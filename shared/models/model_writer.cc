#include "shared/models/model_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "shared/base/files.h"
#include "shared/models/limits.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// Lets a runtime map a large tensor instead of reading it.
constexpr uint64_t kPageBytes = 4096;

bool IsExternal(const onnx::TensorProto* tensor) {
  return tensor->data_location() == onnx::TensorProto::EXTERNAL;
}

void PointAt(onnx::TensorProto& tensor, const ExternalPart& part) {
  onnx::TensorProto moved;
  moved.set_name(tensor.name());
  moved.set_data_type(tensor.data_type());
  moved.set_data_location(onnx::TensorProto::EXTERNAL);
  if (tensor.has_doc_string()) moved.set_doc_string(tensor.doc_string());
  *moved.mutable_dims() = tensor.dims();
  *moved.mutable_metadata_props() = tensor.metadata_props();
  for (const auto& [key, value] : {std::pair{"location", part.location},
                                   {"offset", std::to_string(part.offset)},
                                   {"length", std::to_string(part.length)}}) {
    onnx::StringStringEntryProto& entry = *moved.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  tensor = std::move(moved);
}

Expected<> WriteData(std::span<onnx::TensorProto* const> tensors, const DataFiles& data_files,
                     const fs::path& path) {
  File file = TRY(File::Open(path, O_WRONLY | O_CREAT | O_EXCL));
  uint64_t end = 0;
  for (onnx::TensorProto* tensor : tensors) {
    const Value value = TRY(ReadTensor(*tensor, data_files));
    const uint64_t length = value.data.view.size();
    const uint64_t alignment = length >= kPageBytes ? kPageBytes : sizeof(double);
    const uint64_t offset = (end + alignment - 1) / alignment * alignment;
    TRY(file.Write(std::string(offset - end, '\0')));
    TRY(file.Write(value.data.view));
    PointAt(*tensor, {path.filename(), offset, length});
    end = offset + length;
  }
  return {};
}

bool IsStandardOutput(const fs::path& path) {
  struct stat file{};
  struct stat output{};
  return stat(path.c_str(), &file) == 0 && !S_ISCHR(file.st_mode) &&
         fstat(STDOUT_FILENO, &output) == 0 && file.st_dev == output.st_dev &&
         file.st_ino == output.st_ino;
}

}  // namespace

Expected<> CheckModelOutput(const fs::path& output, std::span<const fs::path> inputs) {
  std::error_code error;
  if (!output.has_filename() || fs::is_directory(output, error)) {
    return Invalid("'{}' is not a file's name", output.native());
  }
  if (IsStandardOutput(output)) {
    return Invalid("{} is standard output, where the messages go; name a file", output.native());
  }
  const fs::path folder = fs::absolute(output, error).parent_path();
  if (!fs::is_directory(folder, error)) {
    return Invalid("cannot write {}: there is no folder {}", output.native(), folder.native());
  }
  for (const fs::path& input : inputs) {
    if (fs::equivalent(output, input, error)) {
      return Invalid("writing {} would overwrite the input {}; choose another name",
                     output.native(), input.native());
    }
  }
  return {};
}

Expected<> WriteModel(onnx::ModelProto model, const DataFiles& data_files, const fs::path& output,
                      std::span<const fs::path> inputs) {
  std::vector<fs::path> precious(std::from_range, inputs);
  precious.append_range(std::views::values(data_files));
  TRY(CheckModelOutput(output, precious));
  std::error_code error;
  const bool is_stream = fs::is_other(output, error);
  // A link stays a link, and the data goes beside the file that it leads to.
  const fs::path target = is_stream ? output : fs::weakly_canonical(fs::absolute(output), error);
  if (target.empty()) return Invalid("cannot write {}: {}", output.native(), error.message());

  const bool too_large = model.ByteSizeLong() > limits::kMessageBytes;
  std::vector<onnx::TensorProto*> outside = AllTensors(model);
  std::erase_if(outside, [&](const onnx::TensorProto* tensor) {
    return !IsExternal(tensor) && (!too_large || tensor->data_type() == kString ||
                                   tensor->ByteSizeLong() <= kLargestKeptInside);
  });
  if (outside.empty() && !too_large) return ReplaceFile(target, model.SerializeAsString());
  if (is_stream) return Invalid("a model with external data cannot go to {}", output.native());

  const fs::path data = target.native() + ".data";
  TRY(CheckModelOutput(data, precious));
  const ScratchFolder scratch = TRY(ScratchFolder::CreateIn(target.parent_path()));
  TRY(WriteData(outside, data_files, scratch.path() / data.filename()));
  if (model.ByteSizeLong() > limits::kMessageBytes) {
    return Invalid("the model is past protobuf's limit even without its weights");
  }
  TRY(WriteFile(scratch.path() / target.filename(), model.SerializeAsString()));
  // The old model is emptied first, so that it is never seen with the new data.
  if (fs::exists(target, error)) TRY(ReplaceFile(target, ""));
  TRY(MoveOver(scratch.path() / data.filename(), data));
  return MoveOver(scratch.path() / target.filename(), target);
}

}  // namespace opgrid
