#pragma once

#include <span>
#include <string_view>

#include "graph/survey/node_sketch.h"

// What makes a case of each operator valid. A description may offer choices that do not fit
// together: ONNX's checker, its shape inference and the reference have the last word.
//
// A case's id follows from the names and values of its choices, and from its nodes. So add values
// and choices freely, but change none that is there, and keep the plain case as it is.
namespace opgrid {

enum class Use {
  kCommon,
  /// Few models for NPUs have it, so a survey goes one tier less deep.
  kRare,
};

struct OperatorDescription {
  /// With a space between them.
  std::string_view ops;
  void (*describe)(NodeSketch&);
  Use use = Use::kCommon;
};

/// Several nodes that compilers fuse.
struct PatternDescription {
  std::string_view name;
  void (*describe)(Sketch&);
};

std::span<const OperatorDescription> DescribeElementwise();
std::span<const OperatorDescription> DescribeWindows();
std::span<const OperatorDescription> DescribeSampling();
std::span<const OperatorDescription> DescribeReductions();
std::span<const OperatorDescription> DescribeMatrices();
std::span<const OperatorDescription> DescribeMoves();
std::span<const OperatorDescription> DescribeIndexing();
std::span<const OperatorDescription> DescribeQuantised();
std::span<const OperatorDescription> DescribeSources();
std::span<const OperatorDescription> DescribeContainers();
std::span<const PatternDescription> DescribeVisionPatterns();
std::span<const PatternDescription> DescribeLanguagePatterns();

/// Values cannot matter to an operator that only moves them.
inline Value MovedData(Sketch& s, const Sizes& shape) {
  s.Word("values", "ordinary;;large");
  return s.Data(shape);
}

/// For an operator that compares or rounds.
inline void AskForTies(Sketch& s) { s.Word("values", "ordinary;ties;large"); }

/// The parts of a convolution's or a pool's window that its description goes on with.
struct Window {
  Sizes input;
  Sizes kernel;
  int64_t stride = 1;
};

/// Sets the kernel, strides, dilations and padding.
Window DescribeWindow(NodeSketch& s);

}  // namespace opgrid
