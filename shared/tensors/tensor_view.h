#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "shared/tensors/element_type.h"

namespace opgrid {

/// A tensor whose data is known to be as long as its type and shape say.
struct TensorView {
  const ElementType& type;
  std::span<const int64_t> shape;
  std::string_view data;
  uint64_t elements;

  /// A complex element counts as two numbers.
  uint64_t NumbersPerElement() const { return type.kind == ElementType::Kind::kComplex ? 2 : 1; }
  uint64_t Numbers() const { return elements * NumbersPerElement(); }
  Number At(uint64_t index) const { return type.read(&data.front(), index); }
  /// Calls `loop` with a function that is At, rounded to a double. Most tensors are float32, and
  /// for those it is several times faster.
  auto WithReader(const auto& loop) const {
    if (type.kind != ElementType::Kind::kFloat || type.bits != 32) {
      return loop([this](uint64_t index) { return static_cast<double>(At(index)); });
    }
    return loop([floats = data](uint64_t index) {
      float value = 0;
      std::memcpy(&value, &floats[index * sizeof(float)], sizeof(float));
      return double{value};
    });
  }
  bool IsDiscrete() const {
    return type.kind == ElementType::Kind::kInteger || type.kind == ElementType::Kind::kBool;
  }
};

}  // namespace opgrid
