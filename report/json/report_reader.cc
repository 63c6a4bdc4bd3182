#include "report/json/report_reader.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <string>

#include "report/analysis/comparison.h"
#include "report/json/cost_json.h"
#include "report/json/lenient_fields.h"
#include "report/json/survey_json.h"
#include "shared/base/text.h"
#include "shared/base/user_file.h"
#include "shared/results/verdict.h"
#include "shared/toolchain_id/toolchain_id.h"

namespace opgrid {
namespace {

using nlohmann::json;

constexpr int kReportFormat = 1;
constexpr uint64_t kLargestReport = uint64_t{1} << 30;

Expected<json> ParseJson(std::string_view bytes) {
  try {
    return json::parse(bytes);
  } catch (const json::exception& error) {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    if (bytes.empty()) return Invalid("it is empty");
    const bool is_cut = cause.contains("end of input") || cause.contains("missing closing quote");
    return Invalid("{}: {}", is_cut ? "it is cut short" : "it is not JSON",
                   Shorten(Printable(cause), 200));
  }
}

template <typename Enum>
Enum EnumOf(const json& object, const char* key) {
  return FromWord<Enum>(TextOf(object, key)).value_or(Enum());
}

Expected<std::string> RequiredText(const json& object, const char* key, std::string_view owner) {
  std::string text = TextOf(object, key);
  if (text.empty()) return Invalid("{} has no '{}'", owner, key);
  return text;
}

Expected<v1::Result> ReadOneResult(const json& entry) {
  const std::string word = TRY(RequiredText(entry, "verdict", "a result"));
  const auto verdict = FromWord<v1::Verdict>(word);
  if (!verdict) return Invalid("'{}' is not a verdict", Shorten(word, 40));
  v1::Result result = MakeResult(*verdict, TextOf(entry, "message"));
  result.set_stage(EnumOf<v1::Stage>(entry, "stage"));
  result.set_evidence(EnumOf<v1::Evidence>(entry, "evidence"));
  result.set_via(EnumOf<v1::Via>(entry, "via"));
  result.set_due_to(EnumOf<v1::DueTo>(entry, "due_to"));
  result.set_checked(EnumOf<v1::Checked>(entry, "checked"));
  if (const json& figures = Field(entry, "figures"); figures.is_object()) {
    result.mutable_figures()->set_largest_error(NumberOf(figures, "largest_error"));
    result.mutable_figures()->set_cosine_similarity(NumberOf(figures, "cosine_similarity"));
  }
  ReadCosts(entry, result);
  result.set_only_alone(Field(entry, "only_alone") == true);
  result.set_packed(Field(entry, "packed") == true);
  result.set_flaky(Field(entry, "flaky") == true);
  result.set_transient(Field(entry, "transient") == true);
  return result;
}

Expected<v1::Result> ReadResult(const json& entry) {
  v1::Result result = TRY(ReadOneResult(entry));
  if (const json& converted = Field(entry, "converted"); converted.is_object())
    *result.mutable_converted() = TRY(ReadOneResult(converted));
  return result;
}

Expected<> ReadResults(const json& entry, const Subject& subject, v1::Report& report) {
  const json& results = Field(entry, "results");
  if (!results.is_object() && !results.is_null()) return Invalid("'results' is not an object");
  auto& columns = *report.mutable_columns();
  for (const auto& [toolchain, result] : results.items()) {
    const auto column = std::ranges::find(columns, toolchain, &v1::Column::toolchain);
    if (column == columns.end()) return Invalid("{} is not among the 'toolchains'", toolchain);
    if (result.is_null()) continue;
    auto& cells = *(subject.is_model ? column->mutable_models() : column->mutable_cases());
    if (!cells.emplace(subject.key, TRY(ReadResult(result))).second) {
      return Invalid("it is listed twice");
    }
  }
  return {};
}

Expected<> ReadToolchainId(const json& entry, v1::Report& report) {
  const std::string id = TRY(RequiredText(entry, "id", "a toolchain"));
  TRY(ToolchainId::Parse(id));
  if (ColumnOf(report, id) != nullptr) return Invalid("{} is listed twice", id);
  report.add_columns()->set_toolchain(id);
  v1::ToolchainProgress& progress = *report.mutable_run()->add_toolchains();
  progress.set_toolchain(id);
  progress.set_fingerprint(TextOf(entry, "fingerprint"));
  return {};
}

Expected<> ReadCase(const json& entry, v1::Report& report) {
  v1::Case& one = *report.mutable_plan()->add_cases();
  one.set_id(TRY(RequiredText(entry, "id", "a case")));
  one.set_op(TextOf(entry, "op"));
  one.set_data(TextOf(entry, "data"));
  if (entry.contains("survey")) *one.mutable_survey() = ReadOrigin(entry["survey"]);
  for (const auto& [name, value] : Field(entry, "traits").items()) {
    if (!value.is_string()) continue;
    v1::Trait& trait = *one.add_traits();
    trait.set_name(name);
    trait.set_value(value.get<std::string>());
  }
  return WithContext("case " + one.id(), ReadResults(entry, Subject::Of(one), report));
}

Expected<> ReadModel(const json& entry, v1::Report& report) {
  v1::Model& model = *report.mutable_plan()->add_models();
  model.set_name(TRY(RequiredText(entry, "name", "a model")));
  model.set_unusable(TextOf(entry, "unusable"));
  model.set_data(TextOf(entry, "data"));
  for (const json& written : Field(entry, "nodes")) {
    v1::Node& node = *model.add_nodes();
    node.set_name(TextOf(written, "name"));
    node.set_path(TextOf(written, "path"));
    node.set_op(TextOf(written, "op"));
    node.set_group_case_id(TextOf(written, "group"));
    if (written.contains("case")) node.set_case_id(TextOf(written, "case"));
  }
  return WithContext("model " + model.name(), ReadResults(entry, Subject::Of(model), report));
}

Expected<> CheckIsReport(const json& document) {
  const json& format = Field(document, "format");
  if (document.contains("regressions") && !document.contains("cases")) {
    return Invalid("it is a comparison, not a report; 'opgrid submit --json' writes one");
  }
  if (!format.is_number() || format < kReportFormat) {
    return Invalid("it has no 'format', so it is not a report; 'opgrid submit --json' writes one");
  }
  if (format > kReportFormat) {
    return Invalid("it has format {}, and this opgrid reads format {}; upgrade opgrid",
                   format.dump(), kReportFormat);
  }
  if (document.contains("cases") && !document.contains("toolchains")) {
    return Invalid(
        "it is a manifest, which has no results; 'opgrid submit --json' writes a report");
  }
  for (const char* key : {"toolchains", "cases", "models"}) {
    if (!Field(document, key).is_array()) return Invalid("it has no list of '{}'", key);
  }
  return {};
}

Expected<v1::Report> ParseReport(std::string_view bytes) {
  const json document = TRY(ParseJson(bytes));
  TRY(CheckIsReport(document));
  v1::Report report;
  v1::Run& run = *report.mutable_run();
  run.set_id(TextOf(document, "run"));
  run.set_suite(TextOf(document, "suite"));
  run.set_judging(static_cast<uint32_t>(std::clamp(NumberOf(document, "judging"), 0.0, 1e6)));
  run.set_max_error(NumberOf(document, "max_error"));
  run.set_optimise(Field(document, "optimise") == true);
  run.set_max_slowdown(NumberOf(document, "max_slowdown"));
  // The other kinds are no changes, so they must not decide the exit status of a diff.
  for (const json& kind : Field(document, "fail_on")) {
    if (kind == WordFor(v1::FAIL_ON_SLOWER)) run.add_fail_on(v1::FAIL_ON_SLOWER);
  }
  run.set_failure(TextOf(document, "failure"));
  run.set_state(FromWord<v1::RunState>(TextOf(document, "state")).value_or(v1::RUN_STATE_FINISHED));
  for (const json& entry : document["toolchains"]) TRY(ReadToolchainId(entry, report));
  if (document.contains("survey")) run.mutable_survey();
  for (v1::Column& column : *report.mutable_columns())
    ReadSupport(Field(Field(document, "support"), column.toolchain().c_str()), column);
  for (const json& entry : document["cases"]) TRY(ReadCase(entry, report));
  for (const json& entry : document["models"]) TRY(ReadModel(entry, report));
  return report;
}

}  // namespace

Expected<v1::Report> LoadReport(const std::filesystem::path& file) {
  return WithContext(file.native(),
                     ParseReport(TRY(ReadUserText(file, "a report", kLargestReport))));
}

Expected<v1::Report> LoadBaseline(const std::filesystem::path& file) {
  v1::Report report = TRY(LoadReport(file));
  TRY(WithContext(file.native(), CheckBaseline(report.run())));
  return report;
}

}  // namespace opgrid
