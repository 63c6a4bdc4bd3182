#pragma once

#include <onnx/defs/parser.h>

#include <format>
#include <stdexcept>
#include <string_view>

namespace opgrid {

/// `graph` is in ONNX's text syntax, from its list of inputs on.
inline onnx::ModelProto ModelFrom(std::string_view graph, int opset = 13) {
  const std::string text = std::format(
      R"(<ir_version: 10, producer_name: "test", opset_import: ["" : {}, "custom" : 1]> g {})",
      opset, graph);
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  if (!status.IsOK()) throw std::runtime_error(status.ErrorMessage());
  return model;
}

}  // namespace opgrid
