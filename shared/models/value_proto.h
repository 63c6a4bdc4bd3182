#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <string_view>

#include "shared/base/error.h"
#include "shared/models/value.h"

namespace opgrid {

/// Fails unless the type is known and the data is as long as the shape says.
Expected<Value> CheckedTensor(int32_t type, Sizes shape, Bytes data);

/// Fails for an unknown type, an impossible shape, or more than `limit` bytes.
Expected<> CheckTensorSize(int32_t type, const Sizes& shape, uint64_t limit);

Value MakeMap(Value keys, Value values);

/// Borrows the message's raw data. Not for external data.
Expected<Value> FromProto(const onnx::TensorProto& tensor);
Expected<Value> FromProto(const onnx::SparseTensorProto& sparse);

onnx::TensorProto ToProto(const Value& tensor, std::string_view name);

/// With every size that the value fixes.
onnx::TypeProto TypeOf(const Value& value);

/// The contents of a .pb file in ONNX's test layout. The type says which message that is.
std::string SerializeValue(const Value& value, const onnx::TypeProto& type, std::string_view name);
Expected<Value> ParseValue(std::string_view bytes, const onnx::TypeProto& type);

}  // namespace opgrid
