#include "graph/editing/edits/node_text.h"

#include <onnx/defs/parser.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "graph/changes/wiring.h"
#include "graph/core/loaded_model.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// The parser recurses without a limit of its own.
constexpr ptrdiff_t kMostBraces = 200;

Expected<> Check(const onnx::Common::Status& status) {
  if (status.IsOK()) return {};
  static const RE2 parts(R"((?s)line: (\d+) column: (\d+).*\n(.*?)\.?$)");
  std::string line;
  std::string column;
  std::string cause = status.ErrorMessage();
  RE2::PartialMatch(status.ErrorMessage(), parts, &line, &column, &cause);
  return Invalid("at line {}, column {}: {}", line, column, Printable(cause));
}

/// `parse` is given a parser for the text.
Expected<> ParseWith(const std::string& text, const auto& parse) try {
  if (std::ranges::count(text, '{') > kMostBraces) {
    return Invalid("the text is past the limit of {} pairs of braces", kMostBraces);
  }
  onnx::OnnxParser parser(text.c_str());
  return parse(parser);
} catch (const std::exception&) {
  return Invalid("a number in it is out of range or malformed");
}

void ImportDomains(onnx::ModelProto& model, const onnx::NodeProto& outer) {
  ForEachNode(outer, [&](const onnx::NodeProto& node) {
    if (StandardOp(node).empty() && !ReadDialect(model).opsets.contains(node.domain())) {
      onnx::OperatorSetIdProto& opset = *model.add_opset_import();
      opset.set_domain(node.domain());
      opset.set_version(1);
    }
  });
}

/// Gives every assignment a name of its own. Returns the last one for each name as written.
std::map<std::string, std::string> NameAssignments(onnx::GraphProto& piece, Names& names) {
  std::map<std::string, std::string> latest;
  for (onnx::NodeProto& node : *piece.mutable_node()) {
    onnx::GraphProto alone;
    alone.add_node()->Swap(&node);
    std::map<std::string, std::string> visible = latest;
    for (onnx::GraphProto* outer : MutableSubgraphs(*alone.mutable_node(0))) {
      ForEachGraph(*outer, [&](const onnx::GraphProto& inner) {
        for (const std::string& own : DefinedValues(inner)) visible[own] = names.Fresh(own);
      });
    }
    google::protobuf::RepeatedPtrField<std::string> outputs = alone.node(0).output();
    RenameValues(alone, visible);
    node.Swap(alone.mutable_node(0));
    for (std::string& output : outputs) {
      if (!output.empty()) output = latest[output] = names.Fresh(output);
    }
    *node.mutable_output() = std::move(outputs);
  }
  return latest;
}

}  // namespace

Expected<onnx::GraphProto> ParseNodes(const std::string& text) {
  onnx::GraphProto piece;
  const Expected<> parsed = ParseWith(text, [&](onnx::OnnxParser& parser) -> Expected<> {
    do {
      TRY(Check(parser.Parse(*piece.add_node())));
      parser.Matches(';');
    } while (!parser.EndOfInput());
    return {};
  });
  if (parsed) return piece;
  return Invalid(R"({}; write nodes as in y = LeakyRelu<alpha = 0.1>("a/quoted.name"))",
                 parsed.error().message);
}

Expected<onnx::AttributeProto> ParseAttribute(const std::string& text) {
  onnx::AttributeProto attribute;
  TRY(ParseWith(text, [&](onnx::OnnxParser& parser) -> Expected<> {
    TRY(Check(parser.Parse(attribute)));
    if (!parser.EndOfInput()) return Invalid("there is more than one value");
    return {};
  }));
  return attribute;
}

std::set<std::string> FreeValues(const onnx::GraphProto& piece) {
  std::set<std::string> free;
  std::set<std::string_view> assigned;
  for (const onnx::NodeProto& node : piece.node()) {
    for (const std::string_view value : Reads(node)) {
      if (!assigned.contains(value)) free.emplace(value);
    }
    assigned.insert(node.output().begin(), node.output().end());
  }
  return free;
}

void Splice(onnx::ModelProto& model, onnx::GraphProto& graph, const Wiring& wiring,
            onnx::GraphProto piece, const std::set<std::string>& overwritten, Names& names) {
  for (const auto& [old, fresh] : NameAssignments(piece, names)) {
    if (!overwritten.contains(old)) continue;
    if (onnx::NodeProto* writer = wiring.WriterOf(old)) {
      // The new value takes the name, since it may be an output's.
      std::ranges::replace(*writer->mutable_output(), old, fresh);
      RenameValues(piece, {{old, fresh}, {fresh, old}});
      continue;
    }
    RedirectReads(graph, old, fresh);
    for (onnx::ValueInfoProto& output : *graph.mutable_output()) {
      if (output.name() == old) output.set_name(fresh);
    }
  }
  for (onnx::NodeProto& node : *piece.mutable_node()) {
    if (node.name().empty()) node.set_name(names.Fresh(node.op_type()));
    ImportDomains(model, node);
    *graph.add_node() = std::move(node);
  }
}

}  // namespace opgrid
