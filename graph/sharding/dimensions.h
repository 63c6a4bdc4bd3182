#pragma once

#include <onnx/onnx_pb.h>

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "shared/models/value.h"

namespace opgrid {

/// What an open dimension most likely is, going by its name and place.
enum class DimensionRole { kBatch, kChannels, kSpace, kLength, kTotalLength };

struct Dimension {
  /// Set when the file, or the weights that the input meets, leave no choice.
  std::optional<int64_t> size;
  /// Open dimensions with one key have one size. It is the name, if there is one.
  std::string key;
  DimensionRole role = DimensionRole::kBatch;
};

/// Who reads each value of a graph.
class Readers {
 public:
  explicit Readers(const onnx::GraphProto& graph);

  /// The size of an input's axis that a weight implies.
  std::optional<int64_t> ImpliedSize(std::string_view input, int axis, int rank) const;
  /// The rows of the smallest constant table that the value indexes.
  std::optional<int64_t> TableRows(std::string_view name, int depth = 0) const;
  bool IsReadBy(std::string_view name, std::string_view op) const;

 private:
  Sizes ConstantShape(const onnx::NodeProto& node, int slot) const;
  std::span<const onnx::NodeProto* const> Of(std::string_view name) const;

  std::unordered_map<std::string_view, std::vector<const onnx::NodeProto*>> readers_;
  std::unordered_map<std::string_view, const onnx::TensorProto*> constants_;
};

std::vector<Dimension> ReadDimensions(const std::string& input, const onnx::TypeProto::Tensor& type,
                                      const Readers& readers);

/// The sizes to try, likeliest first.
std::span<const int64_t> Ladder(DimensionRole role);

}  // namespace opgrid
