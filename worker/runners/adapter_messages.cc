#include "worker/runners/adapter_messages.h"

#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/tensors/element_type.h"
#include "worker/runners/costs.h"

namespace opgrid {
namespace {

using Json = nlohmann::json;

constexpr int kProtocol = 1;
constexpr int kDeepestValue = 16;
constexpr size_t kMostMeasures = 64;
constexpr size_t kMostMeasuresOfALayer = 8;
constexpr size_t kLongestLayerName = 300;
constexpr size_t kMostWarnings = 20;
constexpr size_t kLongestWarning = 500;

std::string ToLine(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json ToJson(const v1::Tensor& tensor) {
  return {{"dtype", ElementTypeName(tensor.element_type())},
          {"shape", std::vector<int64_t>(std::from_range, tensor.shape())},
          {"file", tensor.data()}};
}

Json ToJson(const v1::Value& value) {
  if (value.has_tensor()) return ToJson(value.tensor());
  if (value.has_map()) {
    return {{"keys", ToJson(value.map().keys())}, {"values", ToJson(value.map().values())}};
  }
  Json json = Json::object();
  if (value.has_sequence()) json["sequence"] = Json::array();
  for (const v1::Value& element : value.sequence().elements()) {
    json["sequence"].push_back(ToJson(element));
  }
  return json;
}

Expected<v1::Tensor> ToTensor(const Json& json) {
  const std::string dtype = json.at("dtype");
  const std::string file = json.at("file");
  const ElementType* type = FindElementType(dtype);
  if (type == nullptr) return Failed("'{}' is no element type", dtype);
  if (!StaysInside(file)) return Failed("'{}' is outside the case's folder", file);
  v1::Tensor tensor;
  tensor.set_element_type(type->code);
  for (const Json& size : json.at("shape")) tensor.add_shape(size.get<int64_t>());
  tensor.set_data(file);
  return tensor;
}

Expected<v1::Value> ToValue(const Json& json, int depth) {
  if (depth > kDeepestValue) return Failed("a value is nested more than {} deep", kDeepestValue);
  v1::Value value;
  if (json.contains("file")) {
    *value.mutable_tensor() = TRY(ToTensor(json));
  } else if (json.contains("keys")) {
    *value.mutable_map()->mutable_keys() = TRY(ToTensor(json.at("keys")));
    *value.mutable_map()->mutable_values() = TRY(ToTensor(json.at("values")));
  } else if (json.contains("sequence")) {
    v1::Sequence& sequence = *value.mutable_sequence();
    for (const Json& element : json.at("sequence")) {
      *sequence.add_elements() = TRY(ToValue(element, depth + 1));
    }
  }
  return value;
}

Json ToJson(const std::vector<v1::NamedValue>& values) {
  Json json = Json::array();
  for (const v1::NamedValue& named : values) {
    json.push_back(ToJson(named.value()));
    json.back()["name"] = named.name();
  }
  return json;
}

Expected<std::vector<v1::NamedValue>> ToNamedValues(const Json& list) {
  std::vector<v1::NamedValue> values;
  for (const Json& json : list) {
    v1::NamedValue& named = values.emplace_back();
    named.set_name(json.at("name").get<std::string>());
    *named.mutable_value() = TRY(ToValue(json, 0));
  }
  return values;
}

/// `absent` if the key is.
template <typename Enum>
Expected<Enum> ReadWord(const Json& json, const char* key, Enum absent = {}) {
  if (!json.contains(key)) return absent;
  const std::string word = json.at(key);
  if (const auto value = FromWord<Enum>(word)) return *value;
  return Failed("'{}' is no {}", word, key);
}

const Json& ListAt(const Json& json, const char* key) {
  static const Json empty = Json::array();
  return json.contains(key) ? json.at(key) : empty;
}

/// The names become columns of a spreadsheet, so they are plain.
Expected<> ReadMeasures(const Json& json, size_t most,
                        google::protobuf::Map<std::string, double>& numbers) {
  const Json measures = json.value("measures", Json::object());
  static const RE2 plain_name("[a-z][a-z0-9_]{0,63}");
  if (!measures.is_object()) return Failed("'measures' is not an object");
  if (measures.size() > most) return Failed("there are over {} measures", most);
  for (const auto& [name, number] : measures.items()) {
    if (!RE2::FullMatch(name, plain_name)) {
      return Failed(
          "the measure '{:.80}' needs a name of at most 64 lower-case letters, digits and _", name);
    }
    if (number.is_null()) continue;
    if (!number.is_number()) return Failed("the measure '{}' is not a number", name);
    numbers[name] = number.get<double>();
  }
  return {};
}

Expected<> ReadCosts(const Json& json, v1::Result& result) {
  std::vector<v1::Layer> layers;
  for (const Json& row : ListAt(json, "layers")) {
    v1::Layer& layer = layers.emplace_back();
    layer.set_node(Shorten(row.value("node", ""), kLongestLayerName));
    layer.set_op(Shorten(row.value("op", ""), kLongestLayerName));
    TRY(WithContext("a layer",
                    ReadMeasures(row, kMostMeasuresOfALayer, *layer.mutable_measures())));
  }
  KeepLayers(std::move(layers), result);
  NoteTimes(ListAt(json, "times_us").get<std::vector<double>>(), result);
  return {};
}

Expected<> ReadVerdict(const Json& json, Answer& answer) {
  v1::Result& result = answer.result;
  result.MergeFrom(
      MakeResult(TRY(ReadWord<v1::Verdict>(json, "verdict")), json.value("message", "")));
  result.set_evidence(TRY(ReadWord<v1::Evidence>(json, "evidence")));
  result.set_refused_for(TRY(ReadWord<v1::RefusedFor>(json, "refused_for")));
  if (result.verdict() == v1::VERDICT_PASS && result.evidence() == v1::EVIDENCE_UNSPECIFIED) {
    return Failed("a pass needs its evidence");
  }
  // Otherwise an adapter could skip the comparison.
  if (result.verdict() == v1::VERDICT_FALLBACK) return Failed("a fallback is a pass with on_cpu");

  answer.is_contained = json.value("contained", false);
  answer.doubt = json.value("doubt", "");
  TRY(ReadMeasures(json, kMostMeasures, *result.mutable_measures()));
  for (const Json& warning : ListAt(json, "warnings")) {
    if (std::cmp_equal(result.warnings_size(), kMostWarnings)) break;
    result.add_warnings(Shorten(Printable(warning.get<std::string>()), kLongestWarning));
  }
  answer.outputs = TRY(ToNamedValues(ListAt(json, "outputs")));
  for (const Json& outputs : ListAt(json, "more_outputs"))
    answer.more_outputs.push_back(TRY(ToNamedValues(outputs)));
  if (const uint32_t count = json.value("calibrated", 0U); count > 0)
    result.mutable_samples()->set_calibrated(count);
  for (const Json& row : ListAt(json, "on_cpu")) {
    v1::NodeOnCpu& node = *result.add_on_cpu();
    node.set_node(row.value("node", ""));
    node.set_op(row.value("op", ""));
    node.set_reason(row.value("reason", ""));
  }
  return {};
}

}  // namespace

std::string HelloRequest(std::string_view id, const Toolchain& toolchain) {
  return ToLine({{"id", id},
                 {"type", "hello"},
                 {"protocol", kProtocol},
                 {"version", toolchain.recipe().Host().version},
                 {"target", toolchain.id().target},
                 {"variant", toolchain.id().variant},
                 {"for_board", toolchain.RunsOnBoard()},
                 {"options", Json::parse(toolchain.OptionsJson())}});
}

std::string RunRequest(std::string_view id, const Task& task) {
  // Shapes stay out, so that no adapter can press a wrong output into the right one.
  Json outputs = Json::array();
  for (const v1::ExpectedOutput& output : task.trial.outputs()) {
    outputs.push_back({{"name", output.name()}});
    if (!output.value().has_tensor()) continue;
    outputs.back()["dtype"] = ElementTypeName(output.value().tensor().element_type());
  }
  Json request = {{"id", id},
                  {"type", "run"},
                  {"folder", task.folder.native()},
                  {"model", task.model},
                  {"inputs", ToJson(task.inputs)},
                  {"outputs", outputs},
                  {"options", Json::parse(ToolOptionsJson(task.trial.options()))}};
  if (task.trial.whole_model()) request["whole_model"] = true;
  if (task.trial.optimise()) request["optimise"] = true;
  for (const auto& sample : task.more_inputs) request["more_inputs"].push_back(ToJson(sample));
  for (const auto& sample : task.calibration) request["calibration"].push_back(ToJson(sample));
  return ToLine(request);
}

Expected<> ReadHelloAnswer(std::string_view json) try {
  const std::string error = Json::parse(json).value("error", "");
  if (!error.empty()) return Failed("{}", error);
  return {};
} catch (const Json::exception& error) {
  return Failed("{}", error.what());
}

Expected<bool> ReadRunAnswer(std::string_view json, const Task& task, Answer& answer) try {
  const Json line = Json::parse(json);
  answer.result.set_stage(TRY(ReadWord(line, "stage", answer.result.stage())));
  if (!line.contains("verdict")) return false;
  TRY(ReadVerdict(line, answer));
  if (task.trial.whole_model()) TRY(ReadCosts(line, answer.result));
  return true;
} catch (const Json::exception& error) {
  return Failed("{}", error.what());
}

}  // namespace opgrid
