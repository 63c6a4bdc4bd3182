#pragma once

#include <onnx/defs/attr_proto_util.h>
#include <onnx/onnx_pb.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opgrid {

inline void RemoveAttribute(onnx::NodeProto& node, std::string_view name) {
  google::protobuf::erase_if(*node.mutable_attribute(),
                             [&](const onnx::AttributeProto& each) { return each.name() == name; });
}

/// The value's type decides the attribute's.
void SetAttribute(onnx::NodeProto& node, std::string_view name, const auto& value) {
  RemoveAttribute(node, name);
  *node.add_attribute() = onnx::MakeAttribute(std::string(name), value);
}

inline void SetInt(onnx::NodeProto& node, std::string_view name, int64_t number) {
  SetAttribute(node, name, number);
}

inline void SetInts(onnx::NodeProto& node, std::string_view name,
                    std::span<const int64_t> numbers) {
  SetAttribute(node, name, std::vector<int64_t>(numbers.begin(), numbers.end()));
}

}  // namespace opgrid
