#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "opgrid/v1/graph_job.pb.h"
#include "opgrid/v1/plan.pb.h"
#include "shared/base/error.h"
#include "shared/sources/model_search.h"

namespace opgrid {

/// The input options, as typed.
struct InputFlags {
  std::vector<std::string> shapes;
  std::vector<std::string> values;
  std::vector<std::string> inputs;
  std::vector<std::string> samples;
  std::vector<std::string> preprocessing;
  std::vector<std::string> measures;
};

/// What a user asked to have sharded, and where on this machine its blobs are.
struct Sources {
  struct Origin {
    /// As in FoundModel.
    std::filesystem::path file;
    v1::OptionTargets targets;
  };

  std::vector<v1::ModelSource> models;
  std::vector<v1::InputOption> options;
  std::map<std::string, std::filesystem::path> files_by_digest;
  /// Those that hold inputs' data, of which `files_by_digest` may have only a copy.
  std::vector<std::filesystem::path> input_files;
  /// By the model's name.
  std::map<std::string, Origin> origins;
  Skipped skipped;

  /// Every file that was read, which no output may replace.
  std::vector<std::filesystem::path> Files() const;
};

/// Finds and names the models in `paths`, which are files or folders, and parses the input options.
/// A file that is no usable model is listed as unusable. Tensors from --input are written to
/// `scratch`, which must outlive the result. `found` are further models.
Expected<Sources> CollectSources(const std::vector<std::filesystem::path>& paths,
                                 const InputFlags& flags, const std::filesystem::path& scratch,
                                 std::vector<FoundModel> found = {});

}  // namespace opgrid
