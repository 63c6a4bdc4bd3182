#include "report/json/cost_json.h"

#include <nlohmann/json.hpp>

#include <map>
#include <string>

#include "report/json/json_fields.h"
#include "report/json/lenient_fields.h"
#include "report/json/result_json.h"

namespace opgrid {
namespace {

using Measures = google::protobuf::Map<std::string, double>;

nlohmann::ordered_json MeasuresJson(const Measures& measures) {
  auto json = nlohmann::ordered_json::object();
  for (const auto& [name, number] : std::map(measures.begin(), measures.end()))
    json[name] = NumberJson(number);
  return json;
}

void ReadMeasures(const nlohmann::json& owner, Measures& measures) {
  if (!Field(owner, "measures").is_object()) return;
  for (const auto& [name, number] : Field(owner, "measures").items()) {
    if (number.is_number()) measures[name] = number.get<double>();
  }
}

nlohmann::ordered_json PartitionJson(const v1::Partition& partition) {
  nlohmann::ordered_json json = {
      {"on", partition.on_cpu() ? "cpu" : "npu"}, {"nodes", partition.nodes()},
      {"first_node", partition.first_node()},     {"last_node", partition.last_node()},
      {"ops", ListJson(partition.ops())},         {"bytes_in", partition.bytes_in()}};
  if (partition.has_flops_share()) json["flops_share"] = partition.flops_share();
  return json;
}

void ReadPartition(const nlohmann::json& json, v1::Partition& partition) {
  partition.set_on_cpu(TextOf(json, "on") == "cpu");
  partition.set_nodes(CountOf(json, "nodes"));
  partition.set_first_node(TextOf(json, "first_node"));
  partition.set_last_node(TextOf(json, "last_node"));
  for (const nlohmann::json& op : Field(json, "ops")) {
    if (op.is_string()) partition.add_ops(op.get<std::string>());
  }
  partition.set_bytes_in(CountOf(json, "bytes_in"));
  if (json.contains("flops_share")) partition.set_flops_share(NumberOf(json, "flops_share"));
}

nlohmann::ordered_json FallbackJson(const v1::Fallback& fallback) {
  nlohmann::ordered_json json = {{"op", fallback.op()}, {"nodes", fallback.nodes()}};
  if (fallback.has_cuts()) json["cuts"] = fallback.cuts();
  if (fallback.has_crossing_bytes()) json["crossing_bytes"] = fallback.crossing_bytes();
  if (fallback.has_flops_share()) json["flops_share"] = fallback.flops_share();
  return json;
}

void ReadFallback(const nlohmann::json& json, v1::Fallback& fallback) {
  fallback.set_op(TextOf(json, "op"));
  fallback.set_nodes(CountOf(json, "nodes"));
  if (json.contains("cuts")) fallback.set_cuts(CountOf(json, "cuts"));
  if (json.contains("crossing_bytes")) fallback.set_crossing_bytes(CountOf(json, "crossing_bytes"));
  if (json.contains("flops_share")) fallback.set_flops_share(NumberOf(json, "flops_share"));
}

}  // namespace

void WriteCosts(const v1::Result& result, nlohmann::ordered_json& json) {
  if (!result.measures().empty()) json["measures"] = MeasuresJson(result.measures());
  SetUnlessEmpty(json, "timed_on", result.timed_on());
  for (const v1::NodeOnCpu& node : result.on_cpu()) {
    json["on_cpu"].push_back({{"node", node.node()}, {"op", node.op()}, {"reason", node.reason()}});
  }
  for (const v1::Fallback& each : result.fallbacks())
    json["fallbacks"].push_back(FallbackJson(each));
  for (const v1::Partition& each : result.partitions())
    json["partitions"].push_back(PartitionJson(each));
  for (const v1::Layer& layer : result.layers()) {
    json["layers"].push_back(
        {{"node", layer.node()}, {"op", layer.op()}, {"measures", MeasuresJson(layer.measures())}});
  }
  if (result.layers_left_out() > 0) json["layers_left_out"] = result.layers_left_out();
}

void ReadCosts(const nlohmann::json& json, v1::Result& result) {
  ReadMeasures(json, *result.mutable_measures());
  result.set_timed_on(TextOf(json, "timed_on"));
  for (const nlohmann::json& each : Field(json, "on_cpu")) {
    v1::NodeOnCpu& node = *result.add_on_cpu();
    node.set_node(TextOf(each, "node"));
    node.set_op(TextOf(each, "op"));
    node.set_reason(TextOf(each, "reason"));
  }
  for (const nlohmann::json& each : Field(json, "fallbacks"))
    ReadFallback(each, *result.add_fallbacks());
  for (const nlohmann::json& each : Field(json, "partitions"))
    ReadPartition(each, *result.add_partitions());
  for (const nlohmann::json& each : Field(json, "layers")) {
    v1::Layer& layer = *result.add_layers();
    layer.set_node(TextOf(each, "node"));
    layer.set_op(TextOf(each, "op"));
    ReadMeasures(each, *layer.mutable_measures());
  }
  result.set_layers_left_out(CountOf(json, "layers_left_out"));
}

}  // namespace opgrid
