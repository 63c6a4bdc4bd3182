#include "graph/commands/common.h"

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"
#include "shared/models/model_file.h"
#include "shared/models/model_writer.h"
#include "shared/models/traversal.h"
#include "shared/process/stop_signals.h"
#include "shared/sources/input_flags.h"
#include "shared/sources/option_targets.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

namespace fs = std::filesystem;

Expected<onnx::ModelProto> ReadNamedModel(const fs::path& file) {
  std::error_code error;
  if (!fs::exists(file, error)) return NotFound("{}: there is no such file", file.native());
  if (!fs::is_regular_file(file, error))
    return Invalid("{}: it is not a regular file", file.native());
  Expected<onnx::ModelProto> model = ReadModel(file);
  const Expected<> usable = model.and_then(CheckNodeCount);
  if (!usable) return Invalid("{}: {}", file.native(), usable.error().message);
  return model;
}

Expected<DataFiles> AttachData(const fs::path& file, onnx::ModelProto& model) {
  DataFiles files = TRY(FindDataFiles(fs::absolute(file), model));
  for (onnx::TensorProto* tensor : AllTensors(model)) {
    const std::optional<ExternalPart> part = TRY(FindExternalPart(*tensor));
    if (part && part->length <= kLargestKeptInside) TRY(Internalise(*tensor, files));
  }
  return files;
}

Expected<GivenInputs> GivenInputs::Read(const InputFlags& flags, const onnx::GraphProto& graph) {
  GivenInputs given;
  if (flags.inputs.empty() && flags.values.empty()) return given;
  const fs::path scratch = given.scratch_.emplace(TRY(ScratchFolder::CreateTemporary())).path();
  given.blobs_ = TRY(BlobStore::Open(scratch / "blobs"));
  Sources sources;
  TRY(AddInputOptions(flags, scratch, sources));
  TRY(CheckOptionNames(sources.options, FindOptionTargets(graph)));
  for (const fs::path& file : std::views::values(sources.files_by_digest)) {
    TRY(given.blobs_->PutFile(file));
  }
  given.files_ = sources.Files();
  given.options_ = std::move(sources.options);
  return given;
}

Expected<std::vector<Sample>> GivenInputs::Samples(const LoadedModel& model, int seeds,
                                                   Reference& reference) const {
  Inputs inputs = TRY(Inputs::Of(model.proto.graph()));
  if (blobs_) TRY(inputs.Apply(options_, *blobs_));
  return MakeSamples(model, inputs, seeds, reference);
}

void GivenInputs::Rename(const std::map<std::string, std::string>& former_names) {
  for (v1::InputOption& option : options_) {
    const auto renamed = std::ranges::find(former_names, option.name(),
                                           [](const auto& names) { return names.second; });
    if (renamed != former_names.end()) option.set_name(renamed->first);
  }
}

void Tell(std::string_view line) { Print(Printable(line) + "\n"); }

std::string DescribeLikeness(const Likeness& likeness, size_t samples, std::string_view subject) {
  if (likeness.kind == Likeness::Kind::kUnknown) return "not verified: " + likeness.reason;
  if (likeness.kind == Likeness::Kind::kDifferent) return "the values changed: " + likeness.reason;
  return std::format("verified: the same values as {}, {}, on {}", subject,
                     likeness.kind == Likeness::Kind::kIdentical
                         ? "bit for bit"
                         : std::format("to within {:.2g}", likeness.largest_error),
                     samples == 1 ? "the given inputs" : Count(samples, "input seed"));
}

Expected<> Save(onnx::ModelProto model, const DataFiles& data_files, const fs::path& output,
                std::span<const fs::path> inputs) {
  StopOnSignals();
  const int nodes = model.graph().node_size();
  TRY(WriteModel(std::move(model), data_files, output, inputs));
  Tell(std::format("wrote {}, with {}", output.native(), Count(nodes, "node")));
  return {};
}

}  // namespace opgrid
