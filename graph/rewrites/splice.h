#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/rewrites/replacement.h"

namespace opgrid {

/// The most inputs that a rewrite gives a Concat.
inline constexpr int64_t kMostPieces = 256;

/// Builds a tensor from stretches of others along one axis, with Slices and a Concat. Elements are
/// only moved, so NaNs and infinities stay where they belong.
class Splice {
 public:
  struct Source {
    std::string value;
    /// Along the axis.
    int64_t size;
  };

  Splice(std::vector<Source> sources, int64_t axis) : sources_(std::move(sources)), axis_(axis) {}

  /// Joins the stretch to the last one if it follows on from it.
  void Append(size_t source, int64_t start, int64_t length = 1);
  /// Fails for no pieces, or more than kMostPieces.
  Expected<std::string> Build(Replacement& with) const;

 private:
  struct Piece {
    size_t source;
    int64_t start;
    int64_t end;

    auto operator<=>(const Piece&) const = default;
  };

  std::vector<Source> sources_;
  int64_t axis_;
  std::vector<Piece> pieces_;
};

/// Gives the node's output as copies of `value`, which has the output's rank, along each axis.
Expected<> GiveRepeated(Replacement& with, std::string value, const Sizes& repeats);

/// The position that an index names, where a negative one counts from the end.
Expected<int64_t> PositionOf(int64_t index, int64_t size);

}  // namespace opgrid
