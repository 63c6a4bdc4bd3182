#include <algorithm>
#include <ranges>

#include "graph/commands/inspection.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/terminal/table.h"

namespace opgrid {
namespace {

constexpr size_t kLongestName = 70;
constexpr size_t kDefectsShown = 20;

std::string TextAt(const Inspection& object, const char* key) {
  return Printable(object.value(key, ""));
}

Table::Row Labelled(std::string_view label, bool is_first, const std::vector<std::string>& cells) {
  Table::Row row = {{is_first ? std::string(label) : "", Tone::kHeading}};
  for (const std::string& cell : cells) row.push_back({cell});
  return row;
}

std::string Paragraph(std::string_view label, const std::string& text, const Terminal& terminal) {
  const std::string padded = std::format("{:<11}", label);
  return terminal.Paint(padded, Tone::kHeading) +
         Wrap(padded, Printable(text), terminal.width).substr(padded.size());
}

std::string Overview(const Inspection& all, const Terminal& terminal) {
  std::vector<std::string> opsets;
  for (const auto& [domain, version] : all["opsets"].items()) {
    opsets.push_back(std::format("{} {}", domain, version.dump()));
  }
  std::string origin = std::format("{}; IR {}", TextAt(all, "model"), all["ir_version"].dump());
  if (!TextAt(all, "producer").empty()) {
    origin +=
        std::format("; made by {} {}", TextAt(all, "producer"), TextAt(all, "producer_version"));
  }
  std::string text =
      Paragraph("Model", origin, terminal) + Paragraph("Opsets", Join(opsets), terminal);

  Table values;
  for (const auto& [label, key] : {std::pair{"Inputs   ", "inputs"}, {"Outputs  ", "outputs"}}) {
    for (const Inspection& value : all[key]) {
      values.AddRow(
          Labelled(label, &value == &all[key].front(),
                   {Shorten(TextAt(value, "name"), kLongestName), TextAt(value, "type")}));
    }
  }
  text += values.Render(terminal);

  size_t nodes = 0;
  std::vector<std::string> counts;
  for (const auto& [op, count] : all["operators"].items()) {
    nodes += count.get<size_t>();
    counts.push_back(std::format("{}×{}", op, count.dump()));
  }
  text +=
      Paragraph("Operators", std::format("{}: {}", Count(nodes, "node"), Join(counts)), terminal);
  if (const std::vector<std::string> functions = all["functions"]; !functions.empty()) {
    text += Paragraph("Functions", Join(functions), terminal);
  }
  const Inspection& weights = all["weights"];
  const std::vector<std::string> files = weights["files"];
  return text + Paragraph("Weights",
                          std::format("{} in {}{}{}", FormatSize(weights["bytes"]),
                                      Count(weights["tensors"], "tensor"),
                                      files.empty() ? "" : ", with external data in ",
                                      Shorten(Join(files), 200)),
                          terminal);
}

std::string Neighbour(const Inspection& node) {
  return std::format("{} '{}'", TextAt(node, "op"), Shorten(TextAt(node, "label"), kLongestName));
}

std::string Source(const Inspection& input) {
  if (input.contains("constant")) return "= " + TextAt(input, "constant");
  if (input.contains("from")) return "from " + Neighbour(input["from"]);
  return input.contains("graph_input") ? "an input of the graph" : "";
}

std::string Destinations(const Inspection& output) {
  std::vector<std::string> places(std::from_range, std::views::transform(output["to"], Neighbour));
  if (output.contains("graph_output")) places.emplace_back("an output of the graph");
  return places.empty() ? "unused" : "to " + Join(places);
}

std::string NodeText(const Inspection& node, const Terminal& terminal) {
  std::vector<std::string> attributes;
  for (const auto& [name, value] : node["attributes"].items()) {
    attributes.push_back(std::format("{} = {}", name, value.get<std::string>()));
  }
  Table slots;
  for (const auto& [key, stem] : {std::pair{"inputs", "in"}, {"outputs", "out"}}) {
    for (int slot = 0; const Inspection& value : node[key]) {
      const std::string label = std::format("{:<9}", std::format("  {}{}", stem, slot++));
      const std::string name = Shorten(TextAt(value, "name"), kLongestName);
      if (name.empty()) {
        slots.AddRow({{label}, {"(empty)"}});
        continue;
      }
      const std::string ends = value.contains("to") ? Destinations(value) : Source(value);
      slots.AddRow({{label}, {name}, {TextAt(value, "type")}, {ends}});
    }
  }
  const std::string title = std::format("{} '{}', at #{}", TextAt(node, "op"),
                                        TextAt(node, "label"), TextAt(node, "path"));
  return Paragraph("Node", title, terminal) +
         (attributes.empty() ? "" : Paragraph("", Join(attributes), terminal)) +
         slots.Render(terminal);
}

std::string Problems(std::string_view label, const Inspection& list, const Terminal& terminal) {
  std::string text;
  for (const Inspection& problem : list | std::views::take(kDefectsShown)) {
    text += Paragraph(text.empty() ? label : "", TextAt(problem, "message"), terminal);
  }
  if (list.size() <= kDefectsShown) return text;
  return text + Paragraph("",
                          std::format("and {} more; --json lists all", list.size() - kDefectsShown),
                          terminal);
}

}  // namespace

std::string RenderInspection(const Inspection& inspection, const Terminal& terminal) {
  std::string text = inspection.contains("nodes") ? "" : Overview(inspection, terminal);
  for (const Inspection& node : inspection.value("nodes", Inspection::array())) {
    text += NodeText(node, terminal) + "\n";
  }
  text += Problems("Invalid", inspection["defects"], terminal);
  text += Problems("Warning", inspection["warnings"], terminal);
  if (inspection["valid"]) text += Paragraph("Valid", "ONNX's checker accepts it", terminal);
  return text;
}

}  // namespace opgrid
