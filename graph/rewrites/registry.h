#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "shared/base/error.h"
#include "shared/rewrites/catalog.h"

// The code of every rewrite in the catalog. Each has a row in docs/rewrites.md.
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

Expected<> AddConvsAtEnds(Replacement& with);
Expected<> ApproximateErf(Replacement& with);
Expected<> BlocksToConv(Replacement& with);
Expected<> BlocksToTranspose(Replacement& with);
Expected<> BroadcastWidenedScalars(Replacement& with);
Expected<> ConcatInPairs(Replacement& with);
Expected<> Conv3dToConv2d(Replacement& with);
Expected<> ConvToMatMul(Replacement& with);
Expected<> ConvTransposeToConv(Replacement& with);
Expected<> ConvTransposeToDepthToSpace(Replacement& with);
Expected<> CutIntoPieces(Replacement& with);
Expected<> DeformedToGrid(Replacement& with);
Expected<> DropCastPair(Replacement& with);
Expected<> DropDefaults(Replacement& with);
Expected<> DropIdleInputs(Replacement& with);
Expected<> DropIdleNode(Replacement& with);
Expected<> DropNoOp(Replacement& with);
Expected<> EinsumToMatMul(Replacement& with);
Expected<> ExpandFunctionBody(Replacement& with);
Expected<> ExpandOperands(Replacement& with);
Expected<> ExpandToConcat(Replacement& with);
Expected<> ExpandToMul(Replacement& with);
Expected<> FlattenTo2d(Replacement& with);
Expected<> FindIndicesByTaps(Replacement& with);
Expected<> FloorByDigits(Replacement& with);
Expected<> FoldConstant(Replacement& with);
Expected<> FourierToMatMul(Replacement& with);
Expected<> FuseGelu(Replacement& with);
Expected<> FuseHardSwish(Replacement& with);
Expected<> FuseLayerNorm(Replacement& with);
Expected<> GatherToSlices(Replacement& with);
Expected<> GemmToMatMul(Replacement& with);
Expected<> GridSampleToGather(Replacement& with);
Expected<> GridSampleToMatMul(Replacement& with);
Expected<> IfToWhere(Replacement& with);
Expected<> InlineIf(Replacement& with);
Expected<> LengthsToGates(Replacement& with);
Expected<> LiftTo4d(Replacement& with);
Expected<> LookUpByMarks(Replacement& with);
Expected<> CastByTable(Replacement& with);
Expected<> MakeAxesPositive(Replacement& with);
Expected<> MapAxesByGather(Replacement& with);
Expected<> MapAxesByMatMul(Replacement& with);
Expected<> MatMulByBatch(Replacement& with);
Expected<> MatMulToConv(Replacement& with);
Expected<> MatMulToSum(Replacement& with);
Expected<> MatchRanks(Replacement& with);
Expected<> MoveAxisToChannels(Replacement& with);
Expected<> MovesToGather(Replacement& with);
Expected<> MovesToSlices(Replacement& with);
Expected<> NarrowTypes(Replacement& with);
Expected<> NoOpToNegs(Replacement& with);
Expected<> PadBeforehand(Replacement& with);
Expected<> PadToConcat(Replacement& with);
Expected<> PadToSlices(Replacement& with);
Expected<> PoolByTaps(Replacement& with);
Expected<> PoolInStages(Replacement& with);
Expected<> PoolToConv(Replacement& with);
Expected<> PoolToGlobal(Replacement& with);
Expected<> PowToMul(Replacement& with);
Expected<> ReduceByHalves(Replacement& with);
Expected<> ReduceEachAxis(Replacement& with);
Expected<> ReduceToMatMul(Replacement& with);
Expected<> ReduceToPool(Replacement& with);
Expected<> RegionsToMatMul(Replacement& with);
Expected<> RemoveBooleans(Replacement& with);
Expected<> RemoveSequence(Replacement& with);
Expected<> ReshapeToSqueeze(Replacement& with);
Expected<> ScalarByMean(Replacement& with);
Expected<> RewriteArithmetic(Replacement& with);
Expected<> RunOnlyForwards(Replacement& with);
Expected<> SamplesToChannels(Replacement& with);
Expected<> ScatterInRounds(Replacement& with);
Expected<> ScatterToSlices(Replacement& with);
Expected<> SelectByArithmetic(Replacement& with);
Expected<> SeparateByMul(Replacement& with);
Expected<> SeparateByNegs(Replacement& with);
Expected<> SliceEachAxis(Replacement& with);
Expected<> SliceInRows(Replacement& with);
Expected<> SliceLastState(Replacement& with);
Expected<> SoftmaxOnLastAxis(Replacement& with);
Expected<> SplitToSlices(Replacement& with);
Expected<> StuffKernel(Replacement& with);
Expected<> TileToConcat(Replacement& with);
Expected<> TopKByRanks(Replacement& with);
Expected<> TransposeInSteps(Replacement& with);
Expected<> TriluToMul(Replacement& with);
Expected<> UnrollLoop(Replacement& with);
Expected<> UnrollRecurrence(Replacement& with);
Expected<> WhereToSlices(Replacement& with);
Expected<> WidenIndices(Replacement& with);
Expected<> WriteAsCofactors(Replacement& with);
Expected<> WriteAsFormula(Replacement& with);
Expected<> WriteAsOneMatrix(Replacement& with);
Expected<> WriteAsOtherComparison(Replacement& with);
Expected<> WriteAsReshape(Replacement& with);
Expected<> WriteAsSeries(Replacement& with);
Expected<> WriteByExp(Replacement& with);
Expected<> WriteByPow(Replacement& with);
Expected<> WriteByRelu(Replacement& with);
Expected<> WriteByRoots(Replacement& with);
Expected<> WriteBySoftmax(Replacement& with);
Expected<> WriteBySoftplus(Replacement& with);
Expected<> WriteDefaults(Replacement& with);
Expected<> WriteIntegersAsFloats(Replacement& with);
Expected<> WriteLogicAsFloats(Replacement& with);
Expected<> WriteLossAsFormula(Replacement& with);
Expected<> WriteNormalisationAsFormula(Replacement& with);
Expected<> WriteReductionAsFormula(Replacement& with);

Expected<> EqualiseChannels(RewriteState& state);
Expected<> FreezeShapes(RewriteState& state);
Expected<> MoveToOpset(RewriteState& state, int64_t opset);
Expected<> PinInputs(RewriteState& state);
Expected<> ScaleIntoRange(RewriteState& state);
Expected<> ShrinkMask(RewriteState& state);
Expected<> Tidy(RewriteState& state);
Expected<> WidenScalars(RewriteState& state);
Expected<> UpsampleToResize(RewriteState& state);

inline constexpr auto kRewrites = std::to_array<Rewrite>({
    {"break-fusion", SeparateByMul},
    {"negate-twice", SeparateByNegs},
    {"positive-axes", MakeAxesPositive},
    {"drop-defaults", DropDefaults},
    {"write-defaults", WriteDefaults},
    {"softmax-on-last-axis", SoftmaxOnLastAxis},
    {"lift-to-4d", LiftTo4d},
    {"flatten-to-2d", FlattenTo2d},
    {"axis-to-channels", MoveAxisToChannels},
    {"match-ranks", MatchRanks},
    {"expand-operands", ExpandOperands},
    {"narrow-types", NarrowTypes},
    {"cut-into-pieces", CutIntoPieces},
    {"drop-no-op", DropNoOp},
    {"no-op-to-negs", NoOpToNegs},
    {"to-reshape", WriteAsReshape},
    {"reshape-to-squeeze", ReshapeToSqueeze},
    {"scalar-by-mean", ScalarByMean},
    {"split-to-slices", SplitToSlices},
    {"gather-to-slices", GatherToSlices},
    {"scatter-to-slices", ScatterToSlices},
    {"where-to-slices", WhereToSlices},
    {"pad-to-slices", PadToSlices},
    {"pad-to-concat", PadToConcat},
    {"slice-each-axis", SliceEachAxis},
    {"slice-in-rows", SliceInRows},
    {"concat-in-pairs", ConcatInPairs},
    {"moves-to-slices", MovesToSlices},
    {"moves-to-gather", MovesToGather},
    {"scatter-in-rounds", ScatterInRounds},
    {"look-up-by-marks", LookUpByMarks},
    {"cast-by-table", CastByTable},
    {"trilu-to-mul", TriluToMul},
    {"expand-to-concat", ExpandToConcat},
    {"expand-to-mul", ExpandToMul},
    {"tile-to-concat", TileToConcat},
    {"transpose-in-steps", TransposeInSteps},
    {"blocks-to-transpose", BlocksToTranspose},
    {"blocks-to-conv", BlocksToConv},
    {"pow-to-mul", PowToMul},
    {"other-arithmetic", RewriteArithmetic},
    {"formula", WriteAsFormula},
    {"by-relu", WriteByRelu},
    {"by-exp", WriteByExp},
    {"by-pow", WriteByPow},
    {"by-roots", WriteByRoots},
    {"series", WriteAsSeries},
    {"floor-by-digits", FloorByDigits},
    {"other-comparison", WriteAsOtherComparison},
    {"logic-as-floats", WriteLogicAsFloats},
    {"integers-as-floats", WriteIntegersAsFloats},
    {"reduce-to-pool", ReduceToPool},
    {"reduce-formula", WriteReductionAsFormula},
    {"reduce-each-axis", ReduceEachAxis},
    {"reduce-to-matmul", ReduceToMatMul},
    {"reduce-by-halves", ReduceByHalves},
    {"select-by-arithmetic", SelectByArithmetic},
    {"topk-by-ranks", TopKByRanks},
    {"norm-formula", WriteNormalisationAsFormula},
    {"by-softmax", WriteBySoftmax},
    {"by-softplus", WriteBySoftplus},
    {"loss-formula", WriteLossAsFormula},
    {"pool-to-global", PoolToGlobal},
    {"pad-beforehand", PadBeforehand},
    {"pool-in-stages", PoolInStages},
    {"pool-to-conv", PoolToConv},
    {"pool-by-taps", PoolByTaps},
    {"indices-by-taps", FindIndicesByTaps},
    {"stuff-kernel", StuffKernel},
    {"conv3d-to-conv2d", Conv3dToConv2d},
    {"samples-to-channels", SamplesToChannels},
    {"conv-to-matmul", ConvToMatMul},
    {"deconv-to-blocks", ConvTransposeToDepthToSpace},
    {"deconv-to-conv", ConvTransposeToConv},
    {"gemm-to-matmul", GemmToMatMul},
    {"einsum-to-matmul", EinsumToMatMul},
    {"matmul-to-conv", MatMulToConv},
    {"matmul-by-batch", MatMulByBatch},
    {"matmul-to-sum", MatMulToSum},
    {"fourier-to-matmul", FourierToMatMul},
    {"cofactors", WriteAsCofactors},
    {"axes-by-matmul", MapAxesByMatMul},
    {"axes-by-gather", MapAxesByGather},
    {"grid-to-matmul", GridSampleToMatMul},
    {"grid-to-gather", GridSampleToGather},
    {"regions-to-matmul", RegionsToMatMul},
    {"deformed-to-grid", DeformedToGrid},
    {"slice-last-state", SliceLastState},
    {"only-forwards", RunOnlyForwards},
    {"lengths-to-gates", LengthsToGates},
    {"unroll", UnrollRecurrence},
    {"unroll-loop", UnrollLoop},
    {"if-to-where", IfToWhere},
    {"upsample-to-resize", nullptr, UpsampleToResize},
    {"function-body", ExpandFunctionBody},
    {"one-matrix", WriteAsOneMatrix},
    {"approximate-erf", ApproximateErf},
    {"inline-if", InlineIf},
    {"remove-sequences", RemoveSequence},
    {"drop-idle-inputs", DropIdleInputs},
    {"drop-cast-pairs", DropCastPair},
    {"widen-indices", WidenIndices},
    {"remove-booleans", RemoveBooleans},
    {"fuse-gelu", FuseGelu},
    {"fuse-hard-swish", FuseHardSwish},
    {"fuse-layer-norm", FuseLayerNorm},
    {"to-opset-13", nullptr, [](RewriteState& state) { return MoveToOpset(state, 13); }},
    {"to-opset-11", nullptr, [](RewriteState& state) { return MoveToOpset(state, 11); }},
    {"to-opset-18", nullptr, [](RewriteState& state) { return MoveToOpset(state, 18); }},
    {"convs-at-ends", AddConvsAtEnds},
    {"widen-scalars", BroadcastWidenedScalars, WidenScalars},
    {"scale-into-range", nullptr, ScaleIntoRange},
    {"shrink-mask", nullptr, ShrinkMask},
    {"equalise-channels", nullptr, EqualiseChannels},
    {"tidy", nullptr, Tidy},
    {"fold-constants", FoldConstant},
    {"pin-inputs", FoldConstant, PinInputs},
    {"freeze-shapes", FoldConstant, FreezeShapes},
});

static_assert(std::ranges::equal(kRewrites, kRewriteCatalog, {}, &Rewrite::name,
                                 &RewriteEntry::name),
              "The registry and the catalog must list the same rewrites, in the same order.");

inline const RewriteEntry& EntryOf(const Rewrite& rewrite) { return *FindRewrite(rewrite.name); }

}  // namespace opgrid
