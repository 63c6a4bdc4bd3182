#include "graph/core/fragment.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "graph/core/operators.h"
#include "graph/core/order.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

void DropLabels(onnx::TensorProto& tensor) {
  tensor.clear_name();
  tensor.clear_doc_string();
  tensor.clear_metadata_props();
}

void DropDimensionNames(onnx::TypeProto& type) {
  if (type.has_sequence_type())
    DropDimensionNames(*type.mutable_sequence_type()->mutable_elem_type());
  if (type.has_optional_type())
    DropDimensionNames(*type.mutable_optional_type()->mutable_elem_type());
  if (!type.tensor_type().has_shape()) return;
  for (auto& size : *type.mutable_tensor_type()->mutable_shape()->mutable_dim()) {
    if (!size.has_dim_value()) size.Clear();
  }
}

class Cutter {
 public:
  Cutter(std::span<const std::string_view> exposed, const OperandFinder& find,
         const Dialect& dialect)
      : exposed_(exposed), find_(find), dialect_(dialect), scopes_(1) {
    fragment_.dialect.producer = dialect.producer;
    Import("");
  }

  Fragment Cut(std::span<const onnx::NodeProto* const> nodes) && {
    for (const onnx::NodeProto* node : nodes) fragment_.nodes.push_back(CopyNode(*node));
    return std::move(fragment_);
  }

 private:
  struct Scope {
    std::unordered_map<std::string_view, std::string> names;
    /// Initializers are named and copied at their first use.
    std::unordered_map<std::string_view, const onnx::TensorProto*> dense;
    std::unordered_map<std::string_view, const onnx::SparseTensorProto*> sparse;
    onnx::GraphProto* copy = nullptr;
  };

  std::string NewName(std::string_view kind) { return std::format("{}_{}", kind, counts_[kind]++); }

  void Import(std::string_view domain) {
    const auto opset = dialect_.opsets.find(domain);
    if (opset != dialect_.opsets.end()) fragment_.dialect.opsets.insert(*opset);
  }

  std::string Read(std::string_view name) {
    if (name.empty()) return {};
    for (Scope& scope : scopes_ | std::views::reverse) {
      if (const auto known = scope.names.find(name); known != scope.names.end())
        return known->second;
      onnx::TensorProto* tensor = nullptr;
      if (scope.dense.contains(name)) {
        tensor = &(*scope.copy->add_initializer() = *scope.dense[name]);
      } else if (scope.sparse.contains(name)) {
        tensor = (*scope.copy->add_sparse_initializer() = *scope.sparse[name]).mutable_values();
      }
      if (tensor == nullptr) continue;
      DropLabels(*tensor);
      tensor->set_name(NewName("constant"));
      return scope.names[name] = tensor->name();
    }
    const Operand* found = find_(name);
    if (found == nullptr) return "undefined";
    Operand operand = *found;
    operand.name = NewName(operand.constant ? "constant" : "input");
    // Arithmetic in a body can turn any such constant into a setting.
    operand.configures = scopes_.size() > 1 && operand.value.type == kInt64;
    operand_at_[operand.name] = fragment_.operands.size();
    return scopes_[0].names[name] = fragment_.operands.emplace_back(std::move(operand)).name;
  }

  std::string Write(std::string_view name) {
    if (name.empty()) return {};
    const bool exposed = scopes_.size() == 1 && std::ranges::contains(exposed_, name);
    std::string canonical = NewName(exposed ? "output" : "value");
    if (exposed) fragment_.outputs.push_back(canonical);
    return scopes_.back().names[name] = std::move(canonical);
  }

  void NoteSettings(const onnx::NodeProto& copy) {
    for (int slot = 0; slot < copy.input_size(); ++slot) {
      if (const auto at = operand_at_.find(copy.input(slot)); at != operand_at_.end()) {
        Operand& operand = fragment_.operands[at->second];
        operand.configures = operand.configures || Configures(copy, slot, operand.value);
      } else if (Configures(copy, slot, {})) {
        fragment_.inner_settings.insert(copy.input(slot));
      }
    }
  }

  onnx::NodeProto CopyNode(const onnx::NodeProto& node) {
    onnx::NodeProto copy;
    copy.set_name(NewName("node"));
    copy.set_op_type(node.op_type());
    if (!DomainName(node.domain()).empty()) copy.set_domain(node.domain());
    Import(copy.domain());
    for (const std::string& name : node.input()) copy.add_input(Read(name));
    NoteSettings(copy);

    std::vector<const onnx::AttributeProto*> attributes;
    for (const auto& attribute : node.attribute()) attributes.push_back(&attribute);
    std::ranges::stable_sort(attributes, {}, [](auto* each) -> auto& { return each->name(); });
    for (const onnx::AttributeProto* attribute : attributes) {
      onnx::AttributeProto& own = *copy.add_attribute() = *attribute;
      own.clear_doc_string();
      if (own.has_t()) DropLabels(*own.mutable_t());
      if (own.has_g()) *own.mutable_g() = CopyGraph(attribute->g());
      for (int index = 0; index < own.graphs_size(); ++index) {
        *own.mutable_graphs(index) = CopyGraph(attribute->graphs(index));
      }
    }
    for (const std::string& name : node.output()) copy.add_output(Write(name));
    return copy;
  }

  onnx::GraphProto CopyGraph(const onnx::GraphProto& graph) {
    const auto declare = [](const onnx::ValueInfoProto& info, std::string name, auto& own) {
      own.set_name(std::move(name));
      if (info.has_type()) DropDimensionNames(*own.mutable_type() = info.type());
    };
    onnx::GraphProto copy;
    copy.set_name(NewName("graph"));
    Scope& scope = scopes_.emplace_back(Scope{.copy = &copy});
    for (const auto& tensor : graph.initializer()) scope.dense[tensor.name()] = &tensor;
    for (const auto& each : graph.sparse_initializer()) scope.sparse[each.values().name()] = &each;
    for (const auto* input : FedInputs(graph)) {
      declare(*input, Write(input->name()), *copy.add_input());
    }
    for (const int index : CanonicalOrder(graph)) *copy.add_node() = CopyNode(graph.node(index));
    for (const auto& output : graph.output()) {
      declare(output, Read(output.name()), *copy.add_output());
    }
    scopes_.pop_back();
    return copy;
  }

  std::span<const std::string_view> exposed_;
  const OperandFinder& find_;
  const Dialect& dialect_;
  std::vector<Scope> scopes_;
  std::map<std::string_view, int> counts_;
  std::unordered_map<std::string, size_t> operand_at_;
  Fragment fragment_;
};

/// From the table in ONNX's Versioning.md. IR 3 would make every weight an input.
int64_t LowestIrVersion(const Fragment& fragment) {
  struct Release {
    int64_t ir_version, first_opset, first_ml_opset, first_type;
  };
  constexpr int64_t kNone = 1000;
  constexpr auto kReleases = std::to_array<Release>({{13, 25, kNone, 25},
                                                     {12, 24, kNone, 24},
                                                     {11, 23, kNone, 23},
                                                     {10, 21, 5, 21},
                                                     {9, 19, 4, 17},
                                                     {8, 15, 3, kNone},
                                                     {7, 12, kNone, kNone},
                                                     {6, 11, 2, kNone},
                                                     {5, 10, kNone, kNone}});
  int64_t least = 4;
  int32_t newest_type = 0;
  for (const Operand& operand : fragment.operands) {
    newest_type = std::max(newest_type, operand.value.type);
    if (operand.sparse != nullptr) least = 6;
  }
  for (const Release& release : kReleases) {
    if (fragment.Opset() >= release.first_opset || newest_type >= release.first_type ||
        fragment.Opset("ai.onnx.ml") >= release.first_ml_opset) {
      return std::max(least, release.ir_version);
    }
  }
  return least;
}

}  // namespace

int64_t Dialect::Opset(std::string_view domain) const {
  const auto opset = opsets.find(domain);
  return opset == opsets.end() ? 0 : opset->second;
}

const Operand* Fragment::Input(const onnx::NodeProto& node, int slot) const {
  if (slot >= node.input_size()) return nullptr;
  const auto found = std::ranges::find(operands, node.input(slot), &Operand::name);
  return found == operands.end() ? nullptr : &*found;
}

Fragment CutFragment(std::span<const onnx::NodeProto* const> nodes,
                     std::span<const std::string_view> exposed, const OperandFinder& find,
                     const Dialect& dialect) {
  return Cutter(exposed, find, dialect).Cut(nodes);
}

onnx::ModelProto ToModel(const Fragment& fragment,
                         const std::function<bool(const Operand&)>& embed) {
  onnx::ModelProto model;
  model.set_ir_version(LowestIrVersion(fragment));
  if (!fragment.dialect.producer.empty()) model.set_producer_name(fragment.dialect.producer);
  for (const auto& [domain, version] : fragment.dialect.opsets) {
    auto& opset = *model.add_opset_import();
    opset.set_domain(domain);
    opset.set_version(version);
  }
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name("case");
  graph.mutable_node()->Assign(fragment.nodes.begin(), fragment.nodes.end());
  for (const Operand& operand : fragment.operands) {
    if (!embed(operand)) {
      onnx::ValueInfoProto& input = *graph.add_input();
      input.set_name(operand.name);
      *input.mutable_type() = TypeOf(operand.value);
    } else if (operand.sparse != nullptr && !operand.configures) {
      onnx::SparseTensorProto& sparse = *graph.add_sparse_initializer() = *operand.sparse;
      DropLabels(*sparse.mutable_indices());
      sparse.mutable_values()->set_name(operand.name);
    } else {
      *graph.add_initializer() = ToProto(operand.value, operand.name);
    }
  }
  for (const std::string& name : fragment.outputs) graph.add_output()->set_name(name);
  return model;
}

}  // namespace opgrid
