#include "shared/exports/export_folder.h"

#include <google/protobuf/json/json.h>
#include <google/protobuf/util/time_util.h>
#include <re2/re2.h>

#include "shared/base/files.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;
using google::protobuf::util::TimeUtil;

constexpr uint32_t kExportFormat = 1;
constexpr std::string_view kManifest = "export";

Expected<> WriteRecord(const fs::path& file, const google::protobuf::Message& record) {
  std::string json;
  const absl::Status status = google::protobuf::json::MessageToJsonString(
      record, &json, {.add_whitespace = true, .preserve_proto_field_names = true});
  if (!status.ok()) return Failed("cannot write {}: {}", file.native(), status.message());
  TRY(CreateFolders(file.parent_path()));
  return ReplaceFile(file, json);
}

template <typename Record>
Expected<Record> ReadRecord(const fs::path& file) {
  if (std::error_code error; !exists(file, error)) return NotFound("{} is missing", file.native());
  Record record;
  const absl::Status status = google::protobuf::json::JsonStringToMessage(
      TRY(ReadFile(file)), &record, {.ignore_unknown_fields = true});
  if (!status.ok()) return Invalid("{} is damaged: {}", file.native(), status.message());
  return record;
}

std::set<std::string> ListFolders(const fs::path& parent) {
  std::set<std::string> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, error)) {
    if (entry.is_directory(error)) names.insert(entry.path().filename());
  }
  names.erase(std::string(ExportFolder::kControl));
  return names;
}

}  // namespace

fs::path ExportFolder::PayloadFolder(std::string_view name) const {
  return name == kControl ? root_ / name : root_ / "cases" / name;
}

std::set<std::string> ExportFolder::ListPayloads() const { return ListFolders(root_ / "cases"); }

std::set<std::string> ExportFolder::ListResults() const { return ListFolders(Results()); }

Expected<> ExportFolder::Describe(const v1::Export& manifest) const {
  return WriteRecord(Record(kManifest), manifest);
}

Expected<v1::Export> ExportFolder::ReadDescription() const {
  if (std::error_code error; !exists(Record(kManifest), error)) {
    return Invalid(
        "{} is not an export, for it has no host/export.json; name the folder that 'opgrid export' "
        "wrote, with the device's results/ in it",
        root_.native());
  }
  v1::Export manifest = TRY(ReadRecord<v1::Export>(Record(kManifest)));
  if (manifest.format() != kExportFormat) {
    return Invalid("{} has format {}, and this opgrid reads format {}", root_.native(),
                   manifest.format(), kExportFormat);
  }
  return manifest;
}

Expected<> ExportFolder::Keep(std::string_view name, const v1::Compilation& compilation) const {
  return WriteRecord(Record(name), compilation);
}

Expected<v1::Compilation> ExportFolder::Recall(std::string_view name) const {
  return ReadRecord<v1::Compilation>(Record(name));
}

fs::path ExportFolder::Record(std::string_view name) const {
  return root_ / "host" / std::format("{}.json", name);
}

v1::Export DescribeToolchain(const Toolchain& toolchain) {
  const BoardStep& step = *toolchain.recipe().board;
  v1::Export manifest;
  manifest.set_format(kExportFormat);
  manifest.set_toolchain(toolchain.id().Text());
  *manifest.mutable_abilities() = toolchain.Abilities();
  manifest.set_recipe(toolchain.recipe().digest);
  *manifest.mutable_timeout() = TimeUtil::MillisecondsToDuration(step.timeout.count());
  for (const Rule& rule : step.rules) {
    v1::ExportedRule& exported = *manifest.add_rules();
    exported.set_match(rule.match->pattern());
    exported.set_verdict(rule.verdict);
    exported.set_refused_for(rule.refused_for);
  }
  return manifest;
}

Expected<Toolchain> RecallToolchain(const v1::Export& manifest) {
  const ToolchainId id = TRY(ToolchainId::Parse(manifest.toolchain()));
  BoardStep step{
      .timeout = std::chrono::milliseconds(TimeUtil::DurationToMilliseconds(manifest.timeout()))};
  for (const v1::ExportedRule& rule : manifest.rules()) {
    auto match = std::make_shared<const RE2>(rule.match(), RE2::Quiet);
    if (!match->ok()) return Invalid("the export's rule '{}' is damaged", rule.match());
    step.rules.push_back({std::move(match), rule.verdict(), rule.refused_for()});
  }
  Recipe recipe{.digest = manifest.recipe(),
                .name = id.name,
                .version = id.version,
                .board = std::move(step),
                .abilities = manifest.abilities(),
                .any_target = !id.target.empty(),
                .base = {.precision = manifest.abilities().precision()},
                .variants = {{id.variant, {}}}};
  return Toolchain::Choose(std::move(recipe), id.target, id.variant);
}

}  // namespace opgrid
