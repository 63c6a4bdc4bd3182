#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/models/data_files.h"

// docs/editing.md gives the rules.
namespace opgrid {

enum class Combination { kSum, kMean, kConcat, kNone };

struct MergeRules {
  Combination combination = Combination::kSum;
  /// For kConcat.
  int64_t axis = 0;
};

/// One of the models to merge. It is valid and sorted.
struct MergePart {
  /// For messages.
  std::string name;
  /// Goes before each of its names.
  std::string prefix;
  onnx::ModelProto model;
  DataFiles data_files;
};

/// One output of one part, each by its position.
struct Term {
  size_t part;
  int output;
};

struct Merged {
  onnx::ModelProto model;
  DataFiles data_files;
  /// For each part, the merged model's name for each input that it must be fed.
  std::vector<std::vector<std::string>> feeds;
  /// For each output of the merged model, what it is made of.
  std::vector<std::vector<Term>> terms;
  std::vector<std::string> notes;
};

/// The result is sorted, but neither checked nor verified.
Expected<Merged> MergeModels(std::vector<MergePart> parts, const MergeRules& rules);

}  // namespace opgrid
