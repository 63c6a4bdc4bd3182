#pragma once

#include <cstdint>
#include <string_view>

namespace opgrid {

/// Wide enough to hold every element of every type exactly, 64-bit integers included.
using Number = long double;

/// One of ONNX's tensor element types, for code that does not link ONNX.
struct ElementType {
  enum class Kind { kFloat, kComplex, kInteger, kBool, kString };

  int32_t code;           ///< Its number in onnx.TensorProto.DataType.
  std::string_view name;  ///< As NumPy and ml_dtypes spell it.
  Kind kind;
  int bits;  ///< 0 for strings.
  /// Reads one number from raw data. A complex element is two. Null for strings.
  Number (*read)(const char* data, size_t index);
};

/// Null for an unknown type.
const ElementType* FindElementType(int32_t code);
const ElementType* FindElementType(std::string_view name);

std::string_view ElementTypeName(int32_t code);

}  // namespace opgrid
