#include "graph/commands/inspection.h"

#include <onnx/defs/printer.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "graph/changes/types.h"
#include "graph/core/loaded_model.h"
#include "graph/editing/defects.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

constexpr int kInspectionFormat = 1;

Inspection DescribeValue(const std::string& name, const onnx::TypeProto* known) {
  const onnx::TypeProto& type = known == nullptr ? onnx::TypeProto::default_instance() : *known;
  Inspection value = {{"name", name}, {"type", DescribeTypeProto(type)}};
  const onnx::TypeProto::Tensor& tensor = type.tensor_type();
  if (tensor.elem_type() != 0) value["dtype"] = ElementTypeName(tensor.elem_type());
  if (!tensor.has_shape()) return value;
  Inspection& shape = value["shape"] = Inspection::array();
  for (const auto& size : tensor.shape().dim()) {
    shape.push_back(nullptr);
    if (size.has_dim_value() && size.dim_value() >= 0) shape.back() = size.dim_value();
    if (!size.dim_param().empty()) shape.back() = size.dim_param();
  }
  return value;
}

std::string OperatorOf(const onnx::NodeProto& node) {
  return StandardOp(node).empty() ? node.domain() + "." + node.op_type() : node.op_type();
}

/// Most frequent first.
Inspection CountOperators(onnx::ModelProto& model) {
  std::map<std::string, int> counts;
  ForEachModelNode(model, [&](const onnx::NodeProto& node) { ++counts[OperatorOf(node)]; });
  std::vector<std::pair<std::string, int>> ranked(std::from_range, counts);
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
  Inspection operators = Inspection::object();
  for (const auto& [op, count] : ranked) operators[op] = count;
  return operators;
}

Inspection DescribeWeights(onnx::ModelProto& model, const DataFiles& files) {
  const std::vector<onnx::TensorProto*> tensors = AllTensors(model);
  uint64_t bytes = 0;
  for (const onnx::TensorProto* tensor : tensors) {
    const ElementType* type = FindElementType(tensor->data_type());
    if (type != nullptr) bytes += CountBytes(*type, CountElements(tensor->dims()).value_or(0));
  }
  return {{"tensors", tensors.size()},
          {"bytes", bytes},
          {"files", std::vector<std::string>(std::from_range, std::views::keys(files))}};
}

class NodeDescriber {
 public:
  NodeDescriber(onnx::ModelProto& model, const DataFiles& files)
      : types_(model), files_(files), sites_(AllSites(*model.mutable_graph())) {
    for (const NodeSite& site : sites_) {
      for (const std::string& value : site.node->output()) writers_.emplace(value, &site);
      for (const std::string& value : site.node->input() | std::ranges::to<std::set>()) {
        readers_.emplace(value, &site);
      }
    }
  }

  Inspection Describe(const NodeSite& site) const {
    Inspection node = Mention(site);
    node["attributes"] = Inspection::object();
    for (const auto& attribute : site.node->attribute()) {
      node["attributes"][attribute.name()] = DescribeAttribute(attribute);
    }
    for (const char* list : {"inputs", "outputs"}) node[list] = Inspection::array();
    for (const std::string& name : site.node->input()) node["inputs"].push_back(Input(site, name));
    for (const std::string& name : site.node->output())
      node["outputs"].push_back(Output(site, name));
    return node;
  }

 private:
  static Inspection Mention(const NodeSite& site) {
    return {{"name", site.node->name()},
            {"label", site.Label()},
            {"path", site.path},
            {"op", OperatorOf(*site.node)}};
  }

  std::string DescribeTensor(const onnx::TensorProto& tensor) const {
    const Expected<Value> value = ReadTensor(tensor, files_);
    return value ? DescribeElements(*value) : "unreadable";
  }

  std::string DescribeAttribute(const onnx::AttributeProto& attribute) const {
    if (attribute.has_g()) return "a graph of " + Count(attribute.g().node_size(), "node");
    if (attribute.has_t()) return DescribeTensor(attribute.t());
    const std::string text = onnx::ProtoToString(attribute);
    return Shorten(ValidUtf8(text.substr(text.find("= ") + 2)), 1000);
  }

  Inspection Input(const NodeSite& site, const std::string& name) const {
    Inspection value = DescribeValue(name, types_.Find(site, name));
    if (name.empty()) return value;
    for (const onnx::GraphProto* graph : site.scopes) {
      const auto tensor = std::ranges::find(graph->initializer(), name, &onnx::TensorProto::name);
      if (tensor != graph->initializer().end()) value["constant"] = DescribeTensor(*tensor);
      if (std::ranges::contains(FedInputs(*graph), name, &onnx::ValueInfoProto::name)) {
        value["graph_input"] = true;
      }
    }
    for (auto [writer, end] = writers_.equal_range(name); writer != end; ++writer) {
      const NodeSite& source = *writer->second;
      if (!std::ranges::contains(site.scopes, &source.graph())) continue;
      value["from"] = Mention(source);
      if (StandardOp(*source.node) == "Constant" && source.node->attribute_size() == 1) {
        value["constant"] = DescribeAttribute(source.node->attribute(0));
      }
    }
    return value;
  }

  Inspection Output(const NodeSite& site, const std::string& name) const {
    Inspection value = DescribeValue(name, types_.Find(site, name));
    value["to"] = Inspection::array();
    if (name.empty()) return value;
    for (auto [reader, end] = readers_.equal_range(name); reader != end; ++reader) {
      if (!std::ranges::contains(reader->second->scopes, &site.graph())) continue;
      value["to"].push_back(Mention(*reader->second));
    }
    if (std::ranges::contains(site.graph().output(), name, &onnx::ValueInfoProto::name)) {
      value["graph_output"] = true;
    }
    return value;
  }

  const Types types_;
  const DataFiles& files_;
  const std::vector<NodeSite> sites_;
  std::multimap<std::string, const NodeSite*> writers_;
  std::multimap<std::string, const NodeSite*> readers_;
};

Inspection ListAsJson(const std::vector<Defect>& defects) {
  Inspection list = Inspection::array();
  for (const Defect& defect : defects) {
    list.push_back({{"message", defect.Text()}});
    if (!defect.node.empty()) list.back()["node"] = defect.node;
  }
  return list;
}

/// It corrects the model's recorded shapes, so it comes last.
void AddVerdict(onnx::ModelProto& model, const Expected<DataFiles>& data_files, Inspection& all) {
  std::vector<Defect> defects = ListDefects(model);
  if (!data_files) defects.push_back({"", data_files.error().message});
  std::vector<Defect> warnings;
  if (auto misfit = FindMisfit(model)) warnings.push_back(*std::move(misfit));
  if (const size_t stale = RefreshTypes(model, /*complete=*/false); stale > 0) {
    warnings.push_back({"", "it has " + Count(stale, "stale recorded shape")});
  }
  all["valid"] = defects.empty();
  all["defects"] = ListAsJson(defects);
  all["warnings"] = ListAsJson(warnings);
}

}  // namespace

Inspection InspectModel(const std::filesystem::path& file, onnx::ModelProto& model,
                        const Expected<DataFiles>& data_files,
                        const std::vector<NodeSite>& chosen) {
  const DataFiles files = data_files.value_or(DataFiles());
  Inspection all = {{"format", kInspectionFormat},
                    {"model", file.native()},
                    {"ir_version", model.ir_version()},
                    {"producer", model.producer_name()},
                    {"producer_version", model.producer_version()}};
  for (const char* map : {"opsets", "metadata"}) all[map] = Inspection::object();
  for (const auto& [domain, version] : ReadDialect(model).opsets) {
    all["opsets"][domain.empty() ? "ai.onnx" : domain] = version;
  }
  for (const auto& entry : model.metadata_props()) all["metadata"][entry.key()] = entry.value();
  for (const char* list : {"inputs", "outputs", "functions"}) all[list] = Inspection::array();
  for (const onnx::ValueInfoProto* input : FedInputs(model.graph())) {
    all["inputs"].push_back(DescribeValue(input->name(), &input->type()));
  }
  for (const onnx::ValueInfoProto& output : model.graph().output()) {
    all["outputs"].push_back(DescribeValue(output.name(), &output.type()));
  }
  for (const onnx::FunctionProto& function : model.functions()) {
    all["functions"].push_back(function.domain() + "." + function.name());
  }
  all["operators"] = CountOperators(model);
  all["weights"] = DescribeWeights(model, files);
  if (!chosen.empty()) {
    const NodeDescriber describer(model, files);
    for (const NodeSite& site : chosen) all["nodes"].push_back(describer.Describe(site));
  }
  AddVerdict(model, data_files, all);
  return all;
}

}  // namespace opgrid
