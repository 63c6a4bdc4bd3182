#include "graph/rewrites/splice.h"

#include <map>

namespace opgrid {
namespace {

Expected<> CheckPieces(int64_t pieces) {
  if (pieces <= 0) return Invalid("its output is empty");
  if (pieces <= kMostPieces) return {};
  return Invalid("it would take {} pieces, and the limit is {}", pieces, kMostPieces);
}

}  // namespace

void Splice::Append(size_t source, int64_t start, int64_t length) {
  if (!pieces_.empty() && pieces_.back().source == source && pieces_.back().end == start) {
    pieces_.back().end += length;
  } else if (length > 0) {
    pieces_.push_back({source, start, start + length});
  }
}

Expected<std::string> Splice::Build(Replacement& with) const {
  TRY(CheckPieces(std::ssize(pieces_)));
  std::map<Piece, std::string> cut;
  std::vector<std::string> parts;
  for (const Piece& piece : pieces_) {
    const Source& source = sources_[piece.source];
    const auto [part, is_new] = cut.emplace(piece, source.value);
    if (is_new && piece.end - piece.start < source.size) {
      part->second = with.Slice(source.value, axis_, piece.start, piece.end);
    }
    parts.push_back(part->second);
  }
  return with.Concat(parts, axis_);
}

Expected<> GiveRepeated(Replacement& with, std::string value, const Sizes& repeats) {
  for (int64_t axis = std::ssize(repeats) - 1; axis >= 0; --axis) {
    TRY(CheckPieces(repeats[axis]));
    value = with.Concat(std::vector(repeats[axis], value), axis);
  }
  with.Give(0, std::move(value));
  return {};
}

Expected<int64_t> PositionOf(int64_t index, int64_t size) {
  if (index < -size || index >= size) return Invalid("its index {} is out of range", index);
  return index < 0 ? index + size : index;
}

}  // namespace opgrid
