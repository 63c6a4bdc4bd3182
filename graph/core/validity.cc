#include "graph/core/validity.h"

#include <absl/strings/ascii.h>
#include <onnx/checker.h>
#include <onnx/inliner/inliner.h>
#include <onnx/shape_inference/implementation.h>
#include <re2/re2.h>

#include <set>
#include <unordered_set>

#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

Expected<> Attempt(const auto& call) {
  try {
    call();
    return {};
  } catch (const std::exception& error) {
    return Invalid("{}", TidyMessage(error.what()));
  }
}

std::string FindNameClash(const onnx::GraphProto& graph) {
  std::unordered_set<std::string_view> names;
  for (const auto& node : graph.node()) {
    if (!node.name().empty() && !names.insert(node.name()).second) {
      return std::format("two nodes are named '{}'", Printable(node.name()));
    }
    for (const Subgraph& inner : Subgraphs(node)) {
      if (std::string clash = FindNameClash(*inner.graph); !clash.empty()) return clash;
    }
  }
  return {};
}

/// The inliner drops an attribute that a call leaves to the function's default.
void AddDefaults(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes,
                 const onnx::ModelProto& model) {
  for (onnx::NodeProto& node : nodes) {
    for (onnx::GraphProto* inner : MutableSubgraphs(node))
      AddDefaults(*inner->mutable_node(), model);
    for (const auto& function : model.functions()) {
      if (function.attribute_proto().empty() || function.name() != node.op_type() ||
          function.domain() != node.domain() || function.overload() != node.overload()) {
        continue;
      }
      for (const auto& fallback : function.attribute_proto()) {
        if (FindAttribute(node, fallback.name()) == nullptr) *node.add_attribute() = fallback;
      }
    }
  }
}

/// Takes out the functions that another function calls, and returns them.
std::vector<onnx::FunctionProto> TakeCallees(onnx::ModelProto& model) {
  std::set<std::pair<std::string, std::string>> called;
  for (const auto& function : model.functions()) {
    for (const auto& outer : function.node()) {
      ForEachNode(outer, [&](const auto& node) { called.emplace(node.domain(), node.op_type()); });
    }
  }
  std::vector<onnx::FunctionProto> callees;
  google::protobuf::erase_if(*model.mutable_functions(), [&](const onnx::FunctionProto& function) {
    const bool is_called = called.contains({function.domain(), function.name()});
    if (is_called) callees.push_back(function);
    return is_called;
  });
  return callees;
}

}  // namespace

std::string FindDefect(onnx::ModelProto& model) {
  // The checker would look for external data beside the file, so it is shown empty tensors.
  std::vector<std::pair<onnx::TensorProto*, onnx::TensorProto>> set_aside;
  for (onnx::TensorProto* tensor : AllTensors(model)) {
    if (tensor->data_location() != onnx::TensorProto::EXTERNAL) continue;
    onnx::TensorProto empty;
    empty.set_name(tensor->name());
    empty.set_data_type(tensor->data_type());
    empty.add_dims(0);
    set_aside.emplace_back(tensor, std::exchange(*tensor, std::move(empty)));
  }
  const Expected<> checked = Attempt([&] { onnx::checker::check_model(model); });
  for (auto& [place, tensor] : set_aside) *place = std::move(tensor);
  return checked ? FindNameClash(model.graph()) : checked.error().message;
}

Expected<> InlineFunctions(onnx::ModelProto& model) {
  for (const auto& function : model.functions()) {
    // The model need not import what only its functions use.
    for (const auto& opset : function.opset_import()) {
      if (std::ranges::none_of(model.opset_import(), [&](const auto& known) {
            return DomainName(known.domain()) == DomainName(opset.domain());
          })) {
        *model.add_opset_import() = opset;
      }
    }
  }
  // Whether a call leaves an attribute to its default may depend on its own caller, so functions
  // with defaults are inlined from the outside in.
  const auto has_defaults = [](const auto& function) {
    return !function.attribute_proto().empty();
  };
  while (true) {
    AddDefaults(*model.mutable_graph()->mutable_node(), model);
    const std::vector<onnx::FunctionProto> callees =
        std::ranges::any_of(model.functions(), has_defaults) ? TakeCallees(model)
                                                             : std::vector<onnx::FunctionProto>();
    // What is left then only calls itself, and nothing reaches it.
    if (model.functions().empty()) return {};
    TRY(WithContext("its local functions cannot be inlined", Attempt([&] {
                      onnx::inliner::InlineLocalFunctions(model, /*convert_version=*/true);
                    })));
    if (callees.empty()) return {};
    model.mutable_functions()->Assign(callees.begin(), callees.end());
  }
}

Expected<> VerifyNodes(const Fragment& fragment) {
  onnx::checker::CheckerContext context;
  context.set_ir_version(onnx::IR_VERSION);
  context.set_opset_imports({fragment.dialect.opsets.begin(), fragment.dialect.opsets.end()});
  onnx::checker::LexicalScopeContext names;
  for (const Operand& operand : fragment.operands) names.add(operand.name);

  static const RE2 unknown(R"((?:No Op|Op) registered for (\S+) (?:with|is deprecated))");
  for (const onnx::NodeProto& node : fragment.nodes) {
    const int newest = NewestOpset(node.domain());
    if (newest > 0 && fragment.Opset(node.domain()) > newest) continue;
    const Expected<> checked = Attempt([&] { onnx::checker::check_node(node, context, names); });
    for (const std::string& output : node.output()) names.add(output);
    if (checked) continue;
    std::string op;
    if (!RE2::PartialMatch(checked.error().message, unknown, &op)) return checked;
    // Exporters put plug-ins in the default domain too.
    if (onnx::OpSchemaRegistry::Schema(op) == nullptr) continue;
    return NotFound("opset {} has no {}", fragment.Opset(), op);
  }
  return {};
}

Expected<std::vector<onnx::TypeProto>> InferOutputs(const Fragment& fragment) {
  onnx::ModelProto model = ToModel(fragment, [](const Operand& operand) {
    return operand.configures && operand.value.IsTensor() && !operand.value.optional;
  });
  TRY(Attempt([&] {
    onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(),
                                       onnx::ShapeInferenceOptions(true, 1, false));
  }));
  std::vector<onnx::TypeProto> types;
  for (const auto& output : model.graph().output()) types.push_back(output.type());
  return types;
}

int NewestOpset(const std::string& domain) {
  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto range = ranges.find(domain);
  return range == ranges.end() ? 0 : range->second.second;
}

int64_t LastChanged(const onnx::NodeProto& node, int64_t opset) {
  if (opset > NewestOpset(node.domain())) return 0;
  const onnx::OpSchema* schema =
      onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(opset), node.domain());
  return schema == nullptr ? 0 : schema->since_version();
}

std::string TidyMessage(std::string_view message) {
  static const RE2 decoration(
      R"((?s)==> Context:.*|^.*Status Message: |^Exception during initialization: )"
      R"(|\S+\.(?:cc|h|cpp):\d+ (?:[^\n]*?\)>?(?: const)?(?: \[with [^\n]*?\])? |\w+ ))"
      R"(|\[\w+InferenceError\] |Inference error\(s\): |\(op_type:[^)]*\): |Node ?\(node_\d+\) )"
      R"(|with schema\(\S+\) |Fatal error: )");
  static const RE2 spaces(R"(\s+)");
  std::string text = ValidUtf8(message);
  RE2::GlobalReplace(&text, decoration, "");
  RE2::GlobalReplace(&text, spaces, " ");
  return Shorten(Printable(absl::StripAsciiWhitespace(text)), 300);
}

}  // namespace opgrid
