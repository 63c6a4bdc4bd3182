#include "graph/commands/scrub.h"

#include <ranges>

#include "graph/commands/common.h"
#include "graph/editing/scrubbing/scrub.h"
#include "shared/models/model_writer.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {

Expected<ExitStatus> ScrubTrial(const ScrubOptions& options) {
  const BlobStore blobs = TRY(BlobStore::Open(options.blobs));
  Scrubbed scrubbed = TRY(Scrub(TRY(LoadTrial(options.trial, blobs))));
  TRY(CreateFolders("inputs"));
  for (const auto& [info, value] :
       std::views::zip(FedInputs(scrubbed.model.graph()), scrubbed.inputs)) {
    TRY(WriteFile(std::format("inputs/{}.pb", info->name()),
                  SerializeValue(value, info->type(), info->name())));
  }
  TRY(WriteModel(std::move(scrubbed.model), {}, "scrubbed.onnx", {}));
  for (const std::string& note : scrubbed.notes) Tell(note);
  return ExitStatus::kClean;
}

}  // namespace opgrid
