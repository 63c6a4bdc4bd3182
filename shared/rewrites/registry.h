#pragma once

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>

#include "shared/base/error.h"

// Every rewrite, in order of preference. Each has a file in rules/, and a row in docs/fixing.md.
namespace opgrid {

class Replacement;
struct Workpiece;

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

/// A rewrite gives the same outputs on every input, or says through its narrowings where it does
/// not. An error says why it declines.
struct Rewrite {
  RewriteEntry entry;
  /// Called for each chosen node. May be null.
  Expected<> (*rule)(Replacement&) = nullptr;
  /// Called once before that. May be null.
  Expected<> (*prepare)(Workpiece&) = nullptr;
};

Expected<> SeparateByMul(Replacement& with);
Expected<> SeparateByNegs(Replacement& with);
Expected<> ExpandToConcat(Replacement& with);
Expected<> ExpandToMul(Replacement& with);
Expected<> FoldConstant(Replacement& with);
Expected<> GatherToSlices(Replacement& with);
Expected<> GemmToMatMul(Replacement& with);
Expected<> InlineIf(Replacement& with);
Expected<> PadToSlices(Replacement& with);
Expected<> PowToMul(Replacement& with);
Expected<> ScatterToSlices(Replacement& with);
Expected<> SoftmaxOnLastAxis(Replacement& with);
Expected<> SplitToSlices(Replacement& with);
Expected<> StuffKernel(Replacement& with);
Expected<> TileToConcat(Replacement& with);
Expected<> UnrollRecurrence(Replacement& with);
Expected<> WhereToSlices(Replacement& with);
Expected<> FreezeShapes(Workpiece& piece);
Expected<> PinInputs(Workpiece& piece);
Expected<> UpsampleToResize(Workpiece& piece);

// clang-format off
inline constexpr auto kRewrites = [] {
  using enum RewriteScope;
  return std::to_array<Rewrite>({
      {{"break-fusion", kBarrier, "", "put a Mul by 1 before it"}, SeparateByMul},
      {{"negate-twice", kBarrier, "", "put two Negs before it"}, SeparateByNegs},
      {{"inline-if", kOperator, "If", "replaced by the branch that it always takes"}, InlineIf},
      {{"split-to-slices", kOperator, "Split", "replaced by Slices"}, SplitToSlices},
      {{"gather-to-slices", kOperator, "Gather", "replaced by Slices"}, GatherToSlices},
      {{"scatter-to-slices", kOperator, "ScatterND", "replaced by Slices"}, ScatterToSlices},
      {{"where-to-slices", kOperator, "Where", "replaced by Slices"}, WhereToSlices},
      {{"pad-to-slices", kOperator, "Pad", "replaced by Slices"}, PadToSlices},
      {{"expand-to-concat", kOperator, "Expand", "replaced by copies of its input"}, ExpandToConcat},
      {{"expand-to-mul", kOperator, "Expand", "replaced by a Mul with ones"}, ExpandToMul},
      {{"tile-to-concat", kOperator, "Tile", "replaced by copies of its input"}, TileToConcat},
      {{"pow-to-mul", kOperator, "Pow", "replaced by Muls"}, PowToMul},
      {{"gemm-to-matmul", kOperator, "Gemm", "replaced by MatMul and Add"}, GemmToMatMul},
      {{"softmax-on-last-axis", kOperator, "Softmax LogSoftmax Hardmax",
        "made to work on the last axis"}, SoftmaxOnLastAxis},
      {{"stuff-kernel", kOperator, "ConvTranspose Conv",
        "dilation replaced by zeros in the kernel"}, StuffKernel},
      {{"unroll", kOperator, "GRU LSTM RNN", "unrolled into MatMuls"}, UnrollRecurrence},
      {{"upsample-to-resize", kOperator, "Upsample",
        "replaced by Resize, with the model raised to opset 11"}, nullptr, UpsampleToResize},
      {{"fold-constants", kModel, "", "folded constants"}, FoldConstant},
      {{"pin-inputs", kInterface, "", "took the pinned inputs for constants, and folded them"},
       FoldConstant, PinInputs},
      {{"freeze-shapes", kInterface, "", "fixed the shapes of the inputs, and folded constants"},
       FoldConstant, FreezeShapes},
  });
}();
// clang-format on

/// For programs that choose rewrites, and must not link the code that applies them.
inline constexpr auto kRewriteCatalog = [] {
  std::array<RewriteEntry, kRewrites.size()> catalog{};
  std::ranges::transform(kRewrites, catalog.begin(), &Rewrite::entry);
  return catalog;
}();

}  // namespace opgrid
