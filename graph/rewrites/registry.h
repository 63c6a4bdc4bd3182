#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "shared/base/error.h"
#include "shared/rewrites/catalog.h"

// The code of every rewrite in the catalog. Each has a file in rules/, and a row in docs/fixing.md.
namespace opgrid {

class Replacement;
struct RewriteState;

/// A rewrite gives the same outputs on every input, or says through its restrictions where it does
/// not. An error says why it declines.
struct Rewrite {
  std::string_view name;
  /// Called for each chosen node. May be null.
  Expected<> (*rule)(Replacement&) = nullptr;
  /// Called once before that. May be null.
  Expected<> (*prepare)(RewriteState&) = nullptr;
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
Expected<> FreezeShapes(RewriteState& state);
Expected<> PinInputs(RewriteState& state);
Expected<> UpsampleToResize(RewriteState& state);

inline constexpr auto kRewrites = std::to_array<Rewrite>({
    {"break-fusion", SeparateByMul},
    {"negate-twice", SeparateByNegs},
    {"inline-if", InlineIf},
    {"split-to-slices", SplitToSlices},
    {"gather-to-slices", GatherToSlices},
    {"scatter-to-slices", ScatterToSlices},
    {"where-to-slices", WhereToSlices},
    {"pad-to-slices", PadToSlices},
    {"expand-to-concat", ExpandToConcat},
    {"expand-to-mul", ExpandToMul},
    {"tile-to-concat", TileToConcat},
    {"pow-to-mul", PowToMul},
    {"gemm-to-matmul", GemmToMatMul},
    {"softmax-on-last-axis", SoftmaxOnLastAxis},
    {"stuff-kernel", StuffKernel},
    {"unroll", UnrollRecurrence},
    {"upsample-to-resize", nullptr, UpsampleToResize},
    {"fold-constants", FoldConstant},
    {"pin-inputs", FoldConstant, PinInputs},
    {"freeze-shapes", FoldConstant, FreezeShapes},
});

static_assert(std::ranges::equal(kRewrites, kRewriteCatalog, {}, &Rewrite::name,
                                 &RewriteEntry::name),
              "The registry and the catalog must list the same rewrites, in the same order.");

inline const RewriteEntry& EntryOf(const Rewrite& rewrite) {
  return *std::ranges::find(kRewriteCatalog, rewrite.name, &RewriteEntry::name);
}

}  // namespace opgrid
