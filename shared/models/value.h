#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "shared/models/bytes.h"
#include "shared/tensors/element_type.h"

namespace opgrid {

/// The numbers of the element types that code names.
enum TypeCode : int32_t {
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kBfloat16 = 16,
};

using Sizes = std::vector<int64_t>;

/// What flows along an edge of a graph, in memory. Copies share their data.
struct Value {
  enum class Kind { kTensor, kSequence, kMap };

  /// A known element type: of a tensor, or of the tensors in a sequence.
  int32_t type = kFloat32;
  Sizes shape;
  /// Laid out as in v1::Tensor.
  Bytes data;
  Kind kind = Kind::kTensor;
  /// The elements of a sequence, or the keys and the values of a map.
  std::vector<Value> elements;
  bool optional = false;
  /// An optional that holds nothing.
  bool absent = false;

  bool IsTensor() const { return kind == Kind::kTensor && !absent; }
  bool Holds(ElementType::Kind wanted) const { return IsTensor() && element().kind == wanted; }
  bool IsFloat() const { return Holds(ElementType::Kind::kFloat); }
  bool IsNumeric() const { return IsTensor() && type != kString; }
  const ElementType& element() const { return *FindElementType(type); }
  size_t count() const;
  /// Only for float32.
  std::span<const float> floats() const {
    return {reinterpret_cast<const float*>(data.view.data()), count()};
  }
  Number At(size_t index) const { return element().read(data.view.begin(), index); }
};

/// `number` is asked for each element in turn, twice for a complex one. Floats are rounded to
/// nearest, and integers must fit.
Value MakeTensor(int32_t type, Sizes shape, const std::function<Number(size_t)>& number);
Value MakeIntegers(std::span<const int64_t> integers);
Value ConvertTensor(const Value& tensor, int32_t type);

/// The elements of a numeric tensor.
std::vector<double> Numbers(const Value& tensor);
/// It holds no NaN and no infinity.
bool IsFinite(const Value& value);

/// "float32", "sequence of int64".
std::string DescribeType(const Value& value);
/// "[1, 3]", and one such for each element of a sequence.
std::string DescribeShape(const Value& value);
/// The first few elements: "0.5", "[1, -1]".
std::string DescribeElements(const Value& tensor);

}  // namespace opgrid
