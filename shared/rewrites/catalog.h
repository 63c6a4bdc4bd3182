#pragma once

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>

namespace opgrid {

enum class RewriteScope {
  kBarrier,    ///< Keeps nodes apart that only fail together.
  kOperator,   ///< Puts other operators in a node's place.
  kModel,      ///< Goes through the whole model.
  kInterface,  ///< Does so too, and makes the model take fewer inputs.
};

struct RewriteEntry {
  std::string_view name;
  RewriteScope scope;
  /// With a space between them. Empty for all.
  std::string_view ops;
  /// What it does to the nodes, for people.
  std::string_view summary;

  bool IsForWholeModel() const { return scope >= RewriteScope::kModel; }
  bool Takes(std::string_view op) const {
    return ops.empty() || std::ranges::any_of(std::views::split(ops, ' '), [&](auto word) {
             return std::string_view(word) == op;
           });
  }
};

// clang-format off
/// Every rewrite, in order of preference. graph/rewrites/registry.h has the code for each.
inline constexpr auto kRewriteCatalog = [] {
  using enum RewriteScope;
  return std::to_array<RewriteEntry>({
      {"break-fusion", kBarrier, "", "put a Mul by 1 before it"},
      {"negate-twice", kBarrier, "", "put two Negs before it"},
      {"inline-if", kOperator, "If", "replaced by the branch that it always takes"},
      {"split-to-slices", kOperator, "Split", "replaced by Slices"},
      {"gather-to-slices", kOperator, "Gather", "replaced by Slices"},
      {"scatter-to-slices", kOperator, "ScatterND", "replaced by Slices"},
      {"where-to-slices", kOperator, "Where", "replaced by Slices"},
      {"pad-to-slices", kOperator, "Pad", "replaced by Slices"},
      {"expand-to-concat", kOperator, "Expand", "replaced by copies of its input"},
      {"expand-to-mul", kOperator, "Expand", "replaced by a Mul with ones"},
      {"tile-to-concat", kOperator, "Tile", "replaced by copies of its input"},
      {"pow-to-mul", kOperator, "Pow", "replaced by Muls"},
      {"gemm-to-matmul", kOperator, "Gemm", "replaced by MatMul and Add"},
      {"softmax-on-last-axis", kOperator, "Softmax LogSoftmax Hardmax",
       "made to work on the last axis"},
      {"stuff-kernel", kOperator, "ConvTranspose Conv",
       "dilation replaced by zeros in the kernel"},
      {"unroll", kOperator, "GRU LSTM RNN", "unrolled into MatMuls"},
      {"upsample-to-resize", kOperator, "Upsample",
       "replaced by Resize, with the model raised to opset 11"},
      {"fold-constants", kModel, "", "folded constants"},
      {"pin-inputs", kInterface, "", "took the pinned inputs for constants, and folded them"},
      {"freeze-shapes", kInterface, "", "fixed the shapes of the inputs, and folded constants"},
  });
}();
// clang-format on

}  // namespace opgrid
