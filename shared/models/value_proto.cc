#include "shared/models/value_proto.h"

#include <onnx/onnx-data.pb.h>

#include <algorithm>
#include <cstring>

#include "shared/base/units.h"
#include "shared/models/limits.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

using onnx::TensorProto;

/// The low `width` bytes of each number.
std::string Pack(const auto& numbers, size_t width) {
  std::string data;
  data.reserve(numbers.size() * width);
  for (const auto number : numbers) data.append(reinterpret_cast<const char*>(&number), width);
  return data;
}

std::string PackStrings(const auto& strings) {
  std::string data;
  for (const auto& element : strings) AppendString(data, element);
  return data;
}

std::string PackTypedField(const TensorProto& tensor, const ElementType& type) {
  const size_t width = std::max(type.bits / 8, 1);
  switch (type.code) {
    case TensorProto::STRING:
      return PackStrings(tensor.string_data());
    case TensorProto::FLOAT:
    case TensorProto::COMPLEX64:
      return Pack(tensor.float_data(), sizeof(float));
    case TensorProto::DOUBLE:
    case TensorProto::COMPLEX128:
      return Pack(tensor.double_data(), sizeof(double));
    case TensorProto::INT64:
      return Pack(tensor.int64_data(), width);
    case TensorProto::UINT32:
    case TensorProto::UINT64:
      return Pack(tensor.uint64_data(), width);
    default:
      return Pack(tensor.int32_data(), width);
  }
}

std::vector<std::string_view> Strings(const Value& tensor) {
  return SplitStrings(tensor.data.view).value_or(std::vector<std::string_view>());
}

/// The bytes of each element, as they stand in the data. Not for elements narrower than a byte.
std::vector<std::string> SplitElements(const Value& tensor) {
  std::vector<std::string> elements;
  for (const std::string_view text :
       tensor.type == kString ? Strings(tensor) : std::vector<std::string_view>()) {
    AppendString(elements.emplace_back(), text);
  }
  const size_t width = tensor.element().bits / 8;
  for (size_t at = 0; width > 0 && at < tensor.data.view.size(); at += width) {
    elements.emplace_back(tensor.data.view.substr(at, width));
  }
  return elements;
}

onnx::MapProto ToMapProto(const Value& map) {
  const Value& keys = map.elements[0];
  onnx::MapProto message;
  message.set_key_type(keys.type);
  if (keys.type == kString) {
    for (const std::string_view key : Strings(keys)) message.add_string_keys(key);
  } else {
    for (size_t at = 0; at < keys.count(); ++at)
      message.add_keys(static_cast<int64_t>(keys.At(at)));
  }
  message.mutable_values()->set_elem_type(onnx::SequenceProto::TENSOR);
  for (std::string& element : SplitElements(map.elements[1])) {
    *message.mutable_values()->add_tensor_values() =
        ToProto({map.elements[1].type, {}, Bytes::Own(std::move(element))}, "");
  }
  return message;
}

onnx::SequenceProto ToSequenceProto(const Value& sequence) {
  onnx::SequenceProto message;
  message.set_elem_type(onnx::SequenceProto::TENSOR);
  for (const Value& element : sequence.elements) {
    if (element.kind == Value::Kind::kMap) {
      message.set_elem_type(onnx::SequenceProto::MAP);
      *message.add_map_values() = ToMapProto(element);
    } else {
      *message.add_tensor_values() = ToProto(element, "");
    }
  }
  return message;
}

Expected<Value> FromOwnedProto(const TensorProto& message) {
  Value tensor = TRY(FromProto(message));
  if (!tensor.data.owner) tensor.data = Bytes::Own(std::string(tensor.data.view));
  return tensor;
}

Expected<Value> FromOwnedProto(const onnx::MapProto& message) {
  const bool named = message.key_type() == kString;
  const int64_t count = named ? message.string_keys_size() : message.keys_size();
  const Value keys = TRY(CheckedTensor(
      named ? kString : kInt64, {count},
      Bytes::Own(named ? PackStrings(message.string_keys()) : Pack(message.keys(), 8))));
  int32_t type = kFloat32;
  std::string data;
  for (const TensorProto& element : message.values().tensor_values()) {
    data += TRY(FromOwnedProto(element)).data.view;
    type = element.data_type();
  }
  return MakeMap(keys, TRY(CheckedTensor(type, {count}, Bytes::Own(std::move(data)))));
}

Expected<Value> FromOwnedProto(const onnx::SequenceProto& message, const onnx::TypeProto& type) {
  Value sequence{.type = type.sequence_type().elem_type().tensor_type().elem_type(),
                 .kind = Value::Kind::kSequence};
  for (const auto& tensor : message.tensor_values()) {
    sequence.elements.push_back(TRY(FromOwnedProto(tensor)));
  }
  for (const auto& map : message.map_values())
    sequence.elements.push_back(TRY(FromOwnedProto(map)));
  return sequence;
}

Expected<Value> FromOwnedProto(const onnx::OptionalProto& message, const onnx::TypeProto& content) {
  if (content.has_sequence_type() ? message.has_tensor_value() : message.has_sequence_value()) {
    return Invalid("its optional holds another kind of value than the input's");
  }
  Value value{.type = content.tensor_type().elem_type()};
  if (content.has_sequence_type()) {
    value = TRY(FromOwnedProto(message.sequence_value(), content));
  } else if (message.has_tensor_value()) {
    value = TRY(FromOwnedProto(message.tensor_value()));
  }
  value.optional = true;
  value.absent = !message.has_tensor_value() && !message.has_sequence_value();
  return value;
}

template <typename Message>
Expected<Message> Parse(std::string_view bytes) {
  Message message;
  if (message.ParseFromString(bytes)) return message;
  return Invalid("it does not hold an {}", message.GetTypeName());
}

std::string SerializeNamed(auto message, std::string_view name) {
  message.set_name(name);
  return message.SerializeAsString();
}

onnx::TypeProto ElementTypeOf(const Value& sequence) {
  onnx::TypeProto type;
  type.mutable_tensor_type()->set_elem_type(sequence.type);
  if (!sequence.elements.empty()) type = TypeOf(sequence.elements[0]);
  for (const Value& element : sequence.elements) {
    if (!type.tensor_type().has_shape()) break;
    auto& sizes = *type.mutable_tensor_type()->mutable_shape()->mutable_dim();
    if (sizes.size() != std::ssize(element.shape)) {
      type.mutable_tensor_type()->clear_shape();
      break;
    }
    for (int axis = 0; axis < sizes.size(); ++axis) {
      if (sizes[axis].dim_value() != element.shape[axis]) sizes[axis].Clear();
    }
  }
  return type;
}

}  // namespace

Expected<> CheckTensorSize(int32_t type, const Sizes& shape, uint64_t limit) {
  const ElementType* element = FindElementType(type);
  if (element == nullptr) return Invalid("its element type, {}, is unknown", type);
  if (shape.size() > limits::kRank) {
    return Invalid("its rank, {}, is past the limit of {}", shape.size(), limits::kRank);
  }
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    return Invalid("its shape, {}, has a negative size", FormatShape(shape));
  }
  const std::optional<uint64_t> count = CountElements(shape);
  const uint64_t bits = type == kString ? 32 : element->bits;
  if (!count || *count * bits / 8 > limit) {
    return Invalid("{} {} is past the limit of {} for one tensor", element->name,
                   FormatShape(shape), FormatSize(limit));
  }
  return {};
}

Expected<Value> CheckedTensor(int32_t type, Sizes shape, Bytes data) {
  TRY(CheckTensorSize(type, shape, limits::kConstantBytes));
  Value tensor{type, std::move(shape), std::move(data)};
  const bool fits = type == kString
                        ? TRY(SplitStrings(tensor.data.view)).size() == tensor.count()
                        : tensor.data.view.size() == CountBytes(tensor.element(), tensor.count());
  if (fits) return tensor;
  return Invalid("its {} bytes of data do not make {} {}", tensor.data.view.size(),
                 tensor.element().name, FormatShape(tensor.shape));
}

Value MakeMap(Value keys, Value values) {
  return {.kind = Value::Kind::kMap, .elements = {std::move(keys), std::move(values)}};
}

Expected<Value> FromProto(const TensorProto& tensor) {
  const ElementType* type = FindElementType(tensor.data_type());
  Bytes data{tensor.raw_data()};
  if (type != nullptr && (data.view.empty() || type->code == kString)) {
    data = Bytes::Own(PackTypedField(tensor, *type));
  }
  return CheckedTensor(tensor.data_type(), Sizes(tensor.dims().begin(), tensor.dims().end()), data);
}

Expected<Value> FromProto(const onnx::SparseTensorProto& sparse) {
  const Value values = TRY(FromProto(sparse.values()));
  const Value indices = TRY(FromProto(sparse.indices()));
  Value dense{values.type, Sizes(sparse.dims().begin(), sparse.dims().end())};
  TRY(CheckTensorSize(dense.type, dense.shape, limits::kActivationBytes));
  // An element has one flat index, or one index per axis.
  const Sizes axes =
      indices.shape.size() == 2 ? dense.shape : Sizes{static_cast<int64_t>(dense.count())};
  const size_t width = values.element().bits / 8;
  if (width == 0) return Invalid("a sparse tensor of {} cannot be read", values.element().name);
  if (indices.type != kInt64 || indices.count() != values.count() * axes.size()) {
    return Invalid("its sparse indices do not match its values");
  }
  std::string data(dense.count() * width, '\0');
  for (size_t element = 0; element < values.count(); ++element) {
    int64_t flat = 0;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const auto index = static_cast<int64_t>(indices.At(element * axes.size() + axis));
      if (index < 0 || index >= axes[axis]) return Invalid("a sparse index is out of range");
      flat = flat * axes[axis] + index;
    }
    std::memcpy(&data[flat * width], &values.data.view[element * width], width);
  }
  dense.data = Bytes::Own(std::move(data));
  return dense;
}

TensorProto ToProto(const Value& tensor, std::string_view name) {
  TensorProto message;
  if (!name.empty()) message.set_name(name);
  message.set_data_type(tensor.type);
  message.mutable_dims()->Assign(tensor.shape.begin(), tensor.shape.end());
  if (tensor.type == kString) {
    for (const std::string_view element : Strings(tensor)) message.add_string_data(element);
  } else {
    message.set_raw_data(tensor.data.view);
  }
  return message;
}

onnx::TypeProto TypeOf(const Value& value) {
  onnx::TypeProto whole;
  onnx::TypeProto& type =
      value.optional ? *whole.mutable_optional_type()->mutable_elem_type() : whole;
  if (value.kind == Value::Kind::kSequence) {
    *type.mutable_sequence_type()->mutable_elem_type() = ElementTypeOf(value);
  } else if (value.kind == Value::Kind::kMap) {
    type.mutable_map_type()->set_key_type(value.elements[0].type);
    *type.mutable_map_type()->mutable_value_type() = TypeOf({value.elements[1].type});
  } else {
    type.mutable_tensor_type()->set_elem_type(value.type);
    if (value.absent) return whole;
    auto& shape = *type.mutable_tensor_type()->mutable_shape();
    for (const int64_t size : value.shape) shape.add_dim()->set_dim_value(size);
  }
  return whole;
}

std::string SerializeValue(const Value& value, const onnx::TypeProto& type, std::string_view name) {
  if (type.has_optional_type()) {
    const bool sequence = type.optional_type().elem_type().has_sequence_type();
    onnx::OptionalProto message;
    message.set_elem_type(sequence ? onnx::OptionalProto::SEQUENCE : onnx::OptionalProto::TENSOR);
    if (!value.absent && sequence) *message.mutable_sequence_value() = ToSequenceProto(value);
    if (!value.absent && !sequence) *message.mutable_tensor_value() = ToProto(value, "");
    // ONNX's own reader takes any other element type to mean that there is a value.
    if (value.absent) message.set_elem_type(onnx::OptionalProto::UNDEFINED);
    return SerializeNamed(std::move(message), name);
  }
  if (value.kind == Value::Kind::kSequence) return SerializeNamed(ToSequenceProto(value), name);
  if (value.kind == Value::Kind::kMap) return SerializeNamed(ToMapProto(value), name);
  return ToProto(value, name).SerializeAsString();
}

Expected<Value> ParseValue(std::string_view bytes, const onnx::TypeProto& type) {
  if (type.has_optional_type()) {
    return FromOwnedProto(TRY(Parse<onnx::OptionalProto>(bytes)), type.optional_type().elem_type());
  }
  if (type.has_sequence_type()) return FromOwnedProto(TRY(Parse<onnx::SequenceProto>(bytes)), type);
  if (type.has_map_type()) return FromOwnedProto(TRY(Parse<onnx::MapProto>(bytes)));
  return FromOwnedProto(TRY(Parse<TensorProto>(bytes)));
}

}  // namespace opgrid
