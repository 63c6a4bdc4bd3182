// --set and --unset

#include "graph/core/attributes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <onnx/defs/schema.h>

#include <ranges>

#include "graph/core/loaded_model.h"
#include "graph/editing/edits/edit.h"
#include "graph/editing/edits/node_text.h"
#include "graph/editing/near_names.h"
#include "graph/editing/selection.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

using AttributeType = onnx::AttributeProto::AttributeType;

/// UNDEFINED for a new attribute of a custom operator.
Expected<AttributeType> ExpectedType(const onnx::NodeProto& node, const std::string& name,
                                     Dialect dialect) {
  const std::string domain(DomainName(node.domain()));
  const int opset = static_cast<int>(dialect.opsets[domain]);
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), opset, domain);
  if (schema == nullptr) {
    const onnx::AttributeProto* present = FindAttribute(node, name);
    return present == nullptr ? onnx::AttributeProto::UNDEFINED : present->type();
  }
  const auto declared = schema->attributes().find(name);
  if (declared != schema->attributes().end()) return declared->second.type;
  return Invalid("{} has no attribute '{}' in opset {}; it has {}", node.op_type(), name, opset,
                 NearNames(name, {std::from_range, std::views::keys(schema->attributes())}));
}

/// With the type known, a string needs no quotes, a list no brackets and a float no point.
Expected<onnx::AttributeProto> ReadAttribute(const std::string& name, std::string value,
                                             AttributeType type) {
  if (type == onnx::AttributeProto::UNDEFINED) return ParseAttribute(name + " = " + value);
  const std::string kind = absl::AsciiStrToLower(onnx::AttributeProto::AttributeType_Name(type));
  if (kind == "string" && !value.starts_with('"')) {
    value = '"' + absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"';
  }
  if (kind.ends_with('s') && !value.starts_with('[')) value = "[" + value + "]";
  auto attribute = ParseAttribute(std::format("{}: {} = {}", name, kind, value));
  if (!attribute || attribute->type() != type)
    return Invalid("'{}' takes {}, not {}", name, kind, value);
  // The parser leaves a whole number in its own field.
  if (type == onnx::AttributeProto::FLOAT && attribute->has_i()) {
    attribute->set_f(static_cast<float>(attribute->i()));
    attribute->clear_i();
  }
  return attribute;
}

}  // namespace

Expected<std::string> SetAttributes(EditedModel& work, EditArguments arguments) {
  const std::string_view setting = arguments[1];
  const size_t sign = setting.find('=');
  if (sign == std::string_view::npos) return Invalid("write the attribute as NAME=VALUE");
  const std::string name(absl::StripAsciiWhitespace(setting.substr(0, sign)));
  const std::string value(absl::StripAsciiWhitespace(setting.substr(sign + 1)));
  const std::vector<NodeSite> sites = TRY(SelectNodes(work.model, arguments[0]));
  std::string done = std::format("set it on {}: {}", Count(sites.size(), "node"), ListNodes(sites));
  // The attribute may be a subgraph that holds other sites.
  for (const NodeSite& site : sites | std::views::reverse) {
    onnx::AttributeProto attribute = TRY(WithContext(
        std::format("node '{}'", site.Label()),
        ExpectedType(*site.node, name, ReadDialect(work.model)).and_then([&](auto type) {
          return ReadAttribute(name, value, type);
        })));
    RemoveAttribute(*site.node, attribute.name());
    *site.node->add_attribute() = std::move(attribute);
  }
  return done;
}

Expected<std::string> UnsetAttributes(EditedModel& work, EditArguments arguments) {
  const std::string& name = arguments[1];
  std::vector<NodeSite> sites = TRY(SelectNodes(work.model, arguments[0]));
  std::vector<std::string> present;
  for (const NodeSite& site : sites) {
    for (const auto& attribute : site.node->attribute()) present.push_back(attribute.name());
  }
  std::erase_if(sites, [&](auto& site) { return FindAttribute(*site.node, name) == nullptr; });
  if (sites.empty()) {
    return NotFound("no such node has that attribute; they have {}", NearNames(name, present));
  }
  std::string done =
      std::format("removed it from {}: {}", Count(sites.size(), "node"), ListNodes(sites));
  for (const NodeSite& site : sites | std::views::reverse) RemoveAttribute(*site.node, name);
  return done;
}

}  // namespace opgrid
