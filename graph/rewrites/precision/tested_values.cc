#include "graph/rewrites/precision/tested_values.h"

#include "graph/changes/glue.h"
#include "graph/changes/wiring.h"
#include "graph/sharding/walker.h"

namespace opgrid {

Expected<> VisitTestedValues(const RewriteState& state,
                             const std::function<void(const std::string&, const Value&)>& visit) {
  Walker walker(state.model, *state.reference, [&](const Step& step, Scope& scope) {
    for (const auto* names : {&step.reads, &step.exposed}) {
      for (const std::string_view name : *names) {
        const Datum& datum = scope.Find(name);
        if (!datum.missing && datum.value().IsTensor() && datum.value().type == kFloat32)
          visit(std::string(name), datum.value());
      }
    }
    return true;
  });
  return state.for_each_sample([&](const std::vector<Value>& inputs) { walker.Rehearse(inputs); });
}

ConstantEditor::ConstantEditor(RewriteState& state)
    : model_(state.model),
      names_(*state.model.proto.mutable_graph()),
      constants_(FindConstants(*state.model.proto.mutable_graph())) {}

std::optional<Value> ConstantEditor::Find(const std::string& name) const {
  const auto found = constants_.find(name);
  if (found == constants_.end() || found->second->data_type() != kFloat32) return std::nullopt;
  Expected<Value> value = model_.Read(*found->second);
  return value ? std::optional(*std::move(value)) : std::nullopt;
}

std::string ConstantEditor::Add(const std::string& stem, const Value& tensor) {
  onnx::GraphProto& graph = *model_.proto.mutable_graph();
  std::string name = AddConstant(model_.proto, graph, tensor, names_.Fresh(stem));
  constants_[name] = &*graph.mutable_initializer()->rbegin();
  return name;
}

void ConstantEditor::Multiply(onnx::NodeProto& node, int slot,
                              const std::function<double(size_t)>& factor) {
  const Value old = Find(node.input(slot)).value();
  const auto scaled = [&](size_t at) { return old.floats()[at] * factor(at); };
  node.set_input(slot, Add(node.input(slot) + "_scaled", MakeTensor(kFloat32, old.shape, scaled)));
}

std::string ConstantEditor::AddMul(const std::string& input, double factor, std::string output) {
  if (output.empty()) output = names_.Fresh(input + "_scaled");
  const std::string constant =
      Add(input + "_factor", MakeTensor(kFloat32, {}, [&](size_t) { return factor; }));
  AddNode(*model_.proto.mutable_graph(), "Mul", names_.Fresh(input + "_Mul"), {input, constant},
          {output});
  return output;
}

}  // namespace opgrid
