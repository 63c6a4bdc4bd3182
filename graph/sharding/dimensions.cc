#include "graph/sharding/dimensions.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <format>

#include "graph/core/operators.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

std::optional<DimensionRole> RoleByName(const std::string& name) {
  static const RE2 total(R"((?i)total.*(seq|len)|past.*\+|\+.*past)");
  static const RE2 batch(R"((?i)batch|^(n|b|bs)$)");
  static const RE2 channels(R"((?i)channel|^c$)");
  static const RE2 space(R"((?i)height|width|^(h|w|rows|cols)$)");
  static const RE2 length(R"((?i)seq|len|time|frame|sample|token|step|^(t|l)$)");
  if (RE2::PartialMatch(name, total)) return DimensionRole::kTotalLength;
  if (RE2::PartialMatch(name, batch)) return DimensionRole::kBatch;
  if (RE2::PartialMatch(name, channels)) return DimensionRole::kChannels;
  if (RE2::PartialMatch(name, space)) return DimensionRole::kSpace;
  if (RE2::PartialMatch(name, length)) return DimensionRole::kLength;
  return std::nullopt;
}

DimensionRole RoleByPlace(const std::vector<Dimension>& dimensions, size_t axis) {
  const size_t rank = dimensions.size();
  if (rank == 1) return DimensionRole::kLength;
  if (axis == 0) return DimensionRole::kBatch;
  // A recurrent state is [layers, batch, hidden].
  if (rank == 3 && axis == 1 && dimensions[0].size > 1) return DimensionRole::kBatch;
  if (rank < 4) return DimensionRole::kLength;
  if (axis == 1 && dimensions.back().size.value_or(5) > 4) return DimensionRole::kChannels;
  return rank == 4 ? DimensionRole::kSpace : DimensionRole::kLength;
}

bool IsPlaceholder(const std::string& name) {
  static const RE2 placeholder(R"((?i)\W*|-1|none|null|unk|unknown|dynamic)");
  return RE2::FullMatch(name, placeholder);
}

}  // namespace

Readers::Readers(const onnx::GraphProto& graph) {
  for (const auto& tensor : graph.initializer()) constants_[tensor.name()] = &tensor;
  for (const auto& outer : graph.node()) {
    ForEachNode(outer, [&](const onnx::NodeProto& node) {
      for (const std::string& name : node.input()) readers_[name].push_back(&node);
      const auto* value = FindAttribute(node, "value");
      if (StandardOp(node) == "Constant" && value != nullptr && node.output_size() == 1) {
        constants_[node.output(0)] = &value->t();
      }
    });
  }
}

std::span<const onnx::NodeProto* const> Readers::Of(std::string_view name) const {
  const auto found = readers_.find(name);
  if (found == readers_.end()) return {};
  return found->second;
}

Sizes Readers::ConstantShape(const onnx::NodeProto& node, int slot) const {
  const auto found =
      slot < node.input_size() ? constants_.find(node.input(slot)) : constants_.end();
  if (found == constants_.end()) return {};
  return {found->second->dims().begin(), found->second->dims().end()};
}

std::optional<int64_t> Readers::ImpliedSize(std::string_view input, int axis, int rank) const {
  for (const onnx::NodeProto* node : Of(input)) {
    const std::string_view op = StandardOp(*node);
    const Sizes weight = ConstantShape(*node, 1);
    if (weight.size() < 2 || node->input(0) != input) continue;
    if (op == "Conv" && axis == 1) return weight[1] * IntAttribute(*node, "group", 1);
    if (op == "ConvTranspose" && axis == 1) return weight[0];
    if (axis != rank - 1) continue;
    if (op == "MatMul") return weight[weight.size() - 2];
    if (op == "LSTM" || op == "GRU" || op == "RNN") return weight.back();
    if (op == "Gemm" && IntAttribute(*node, "transA") == 0) {
      return weight[IntAttribute(*node, "transB") == 0 ? 0 : 1];
    }
  }
  return std::nullopt;
}

std::optional<int64_t> Readers::TableRows(std::string_view name, int depth) const {
  constexpr int kFarthest = 8;
  std::optional<int64_t> fewest;
  for (const onnx::NodeProto* node : Of(name)) {
    std::optional<int64_t> rows;
    const Sizes table = ConstantShape(*node, 0);
    const int64_t axis = IntAttribute(*node, "axis");
    if (StandardOp(*node) == "Gather" && axis < std::ssize(table) && axis >= -std::ssize(table)) {
      rows = table[axis < 0 ? axis + table.size() : axis];
    } else if (depth < kFarthest && OnlyMovesData(*node) && node->input(0) == name &&
               node->output_size() > 0) {
      rows = TableRows(node->output(0), depth + 1);
    }
    if (rows) fewest = std::min(*rows, fewest.value_or(*rows));
  }
  return fewest;
}

bool Readers::IsReadBy(std::string_view name, std::string_view op) const {
  return std::ranges::any_of(Of(name), [&](const auto* node) { return StandardOp(*node) == op; });
}

std::vector<Dimension> ReadDimensions(const std::string& input, const onnx::TypeProto::Tensor& type,
                                      const Readers& readers) {
  int rank = type.shape().dim_size();
  if (!type.has_shape()) rank = readers.IsReadBy(input, "Conv") ? 4 : 2;
  std::vector<Dimension> dimensions(rank);
  for (int axis = 0; axis < type.shape().dim_size(); ++axis) {
    const auto& declared = type.shape().dim(axis);
    Dimension& dimension = dimensions[axis];
    if (declared.has_dim_value() && declared.dim_value() >= 0)
      dimension.size = declared.dim_value();
    if (!IsPlaceholder(declared.dim_param())) dimension.key = ValidUtf8(declared.dim_param());
  }
  for (int axis = 0; axis < rank; ++axis) {
    Dimension& dimension = dimensions[axis];
    if (dimension.size) continue;
    dimension.size = readers.ImpliedSize(input, axis, rank);
    dimension.role = RoleByName(dimension.key).value_or(RoleByPlace(dimensions, axis));
    if (dimension.key.empty()) dimension.key = std::format("{}\n{}", input, axis);
  }
  return dimensions;
}

std::span<const int64_t> Ladder(DimensionRole role) {
  static constexpr auto kBatches = std::to_array<int64_t>({1, 2, 4});
  static constexpr auto kChannels = std::to_array<int64_t>({3, 1, 4});
  static constexpr auto kSides = std::to_array<int64_t>(
      {224, 256, 32, 28, 64, 48, 96, 112, 128, 299, 320, 384, 416, 512, 640});
  static constexpr auto kLengths = std::to_array<int64_t>(
      {32, 1, 128, 256, 512, 1024, 16000, 64, 80, 77, 100, 16, 10, 8, 4, 3, 2, 3000});
  if (role == DimensionRole::kBatch) return kBatches;
  if (role == DimensionRole::kChannels) return kChannels;
  if (role == DimensionRole::kSpace) return kSides;
  return kLengths;
}

}  // namespace opgrid
