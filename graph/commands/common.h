#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/verifying/equivalence.h"
#include "opgrid/v1/plan.pb.h"
#include "shared/base/error.h"
#include "shared/base/files.h"
#include "shared/sources/sources.h"

// What edit and merge share.
namespace opgrid {

inline constexpr int kVerificationSeeds = 3;
inline constexpr std::string_view kForceHint = "nothing was written; --force writes it anyway";

struct WriteOptions {
  std::filesystem::path output;
  /// What to verify on. Shapes are edits, so they are not among these.
  InputFlags inputs;
  bool no_verify = false;
  bool force = false;
};

/// The error names the file.
Expected<onnx::ModelProto> ReadNamedModel(const std::filesystem::path& file);
/// Small external tensors are brought inside, where inference can read them.
Expected<DataFiles> AttachData(const std::filesystem::path& file, onnx::ModelProto& model);

/// The user's --value and --input.
class GivenInputs {
 public:
  /// Fails for a name that is no input of the graph.
  static Expected<GivenInputs> Read(const InputFlags& flags, const onnx::GraphProto& graph);

  /// Generates the rest.
  Expected<std::vector<Sample>> Samples(const LoadedModel& model, int seeds,
                                        Reference& reference) const;
  /// Follows the inputs that edits have renamed.
  void Rename(const std::map<std::string, std::string>& former_names);

  const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  std::optional<ScratchFolder> scratch_;
  std::optional<BlobStore> blobs_;
  std::vector<v1::InputOption> options_;
  std::vector<std::filesystem::path> files_;
};

/// One line on standard output.
void Tell(std::string_view line);

/// "verified: the same values as SUBJECT, bit for bit, on 3 input seeds", or why not.
std::string DescribeLikeness(const Likeness& likeness, size_t samples, std::string_view subject);

/// Lets no signal interrupt the writing, and says that it is done.
Expected<> Save(onnx::ModelProto model, const DataFiles& data_files,
                const std::filesystem::path& output, std::span<const std::filesystem::path> inputs);

}  // namespace opgrid
