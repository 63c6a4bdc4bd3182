#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/reference/reference.h"
#include "graph/sharding/schedule.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Finds which piece each element of a model's outputs comes from. A piece is a tensor that a
/// Concat joins with others, such as a detector's boxes. The tracer gives each piece a number, and
/// sends those numbers through the same Reshapes and Transposes as the data.
class PieceTracer {
 public:
  PieceTracer(const LoadedModel& model, Reference& reference);

  /// Takes each step of one walk through the main graph.
  void Observe(const Step& step, Scope& scope);

  /// Adds what is known about the graph's output of that name.
  Expected<> Describe(std::string_view name, v1::ExpectedOutput& output,
                      const BlobStore& blobs) const;

 private:
  void Trace(const Step& step, Scope& scope);
  Value NumbersOf(std::string_view name, const Sizes& shape);

  const LoadedModel& model_;
  Reference& reference_;
  /// The values that reach an output with nothing computed on the way.
  std::unordered_set<std::string_view> moved_to_output_;
  std::unordered_set<std::string_view> probabilities_;
  /// For a value that was joined: the number of each element's piece.
  std::unordered_map<std::string_view, Value> numbers_;
  /// By the piece's number.
  std::vector<bool> are_probabilities_;
};

}  // namespace opgrid
