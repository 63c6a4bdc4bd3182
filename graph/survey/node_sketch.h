#pragma once

#include <nlohmann/json.hpp>
#include <onnx/defs/schema.h>

#include <set>
#include <string>
#include <string_view>

#include "graph/survey/sketch.h"

namespace opgrid {

/// A case of one operator. The schema supplies the choices of opset and type, says whether a
/// setting is an attribute or an input, and varies each flag or float that the description leaves.
class NodeSketch : public Sketch {
 public:
  NodeSketch(const std::string& op, Point point, int64_t opset);

  const std::string& op() const { return nodes_[0].op_type(); }
  /// Whether the operator has an attribute or an input of that name in this opset.
  bool Has(const std::string& setting) const;

  /// Each of these fills the next input.
  void Input(Value value, bool constant = false);
  void Constant(Value value) { Input(std::move(value), /*constant=*/true); }
  /// A constant, unless the choice "weights" says otherwise.
  void Weight(Value value) { Input(std::move(value), Word("weights", "constant;fed") != "fed"); }
  void NoInput() { nodes_[0].add_input(""); }

  /// `is_default` is for a default that only the specification's text gives.
  void Set(const std::string& setting, const nlohmann::json& value, bool is_default = false);
  /// For an input. It is a constant, unless the choice "settings" says otherwise.
  void SetTensor(const std::string& setting, Value value);
  void SetProto(const onnx::AttributeProto& attribute) { *nodes_[0].add_attribute() = attribute; }
  /// Makes the setting a choice. Its values are JSON, bare words, or "absent", which gives null.
  nlohmann::json Vary(const std::string& setting, std::string_view values);
  /// Varies "axis", and returns it counted from the front. That axis of `shape` is never 1 long.
  size_t VaryAxis(Sizes& shape, std::string_view values);
  /// The attribute stays absent.
  void Leave(const std::string& attribute) { described_.insert(attribute); }

  /// One character for each output: '-' is an empty slot. Further nodes read the first as "y0".
  void Outputs(std::string_view slots);

  Expected<Fragment> Finish() override;

 private:
  /// -1 if there is none.
  int SlotOf(const std::string& input) const;
  int32_t TypeFor(int slot, const nlohmann::json& element);
  void VaryOtherAttributes();
  void DropDefaults();

  const onnx::OpSchema& schema_;
  std::set<std::string> described_;
  std::set<std::string> defaults_;
};

}  // namespace opgrid
