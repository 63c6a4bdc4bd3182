#include "cli/fix/bundle_folder.h"

#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/models/model_file.h"
#include "shared/models/model_writer.h"
#include "shared/models/value_blobs.h"
#include "shared/results/precision.h"
#include "shared/results/verdict.h"
#include "shared/sources/npy.h"
#include "shared/tensors/element_type.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr std::string_view kPlanFile = "bundle.json";

void DescribeTensor(const std::string& name, const v1::Value& value, Json& tensors) {
  if (!value.has_tensor()) return;
  tensors[name] = {{"dtype", ElementTypeName(value.tensor().element_type())},
                   {"shape", std::vector<int64_t>(std::from_range, value.tensor().shape())}};
}

template <typename Named>
std::vector<std::string> NamesOf(const google::protobuf::RepeatedPtrField<Named>& items) {
  return {std::from_range, items | std::views::transform(&Named::name)};
}

/// For each sample, its files by the names of the inputs.
Expected<Json> WriteCalibration(const v1::Trial& trial, const std::string& stem,
                                const Toolchain& toolchain, const BlobStore& blobs,
                                const fs::path& folder) {
  std::vector<v1::Sample> samples(std::from_range, trial.calibration());
  if (samples.empty()) *samples.emplace_back().mutable_inputs() = trial.inputs();
  // Any other toolchain needs only the shapes.
  if (!IsQuantised(toolchain.Abilities().precision())) samples.resize(1);
  Json all = Json::array();
  for (const auto& [number, sample] : std::views::enumerate(samples)) {
    Json& files = all.emplace_back(Json::object());
    for (const auto& [index, input] : std::views::enumerate(sample.inputs())) {
      const std::string file = std::format("calibration/{}_input_{}{}.npy", stem, index,
                                           number == 0 ? "" : std::format("_{}", number));
      files[input.name()] = file;
      TRY(WithContext(std::format("a bundle cannot hold the input '{}'", input.name()),
                      WriteNpy(input.value(), blobs, folder / file)));
    }
  }
  return all;
}

std::string CompiledSuffix(const Toolchain& toolchain) {
  const BundleScript& script = *toolchain.recipe().bundle;
  const auto own = script.suffix_for.find(toolchain.id().target);
  return own == script.suffix_for.end() ? script.suffix : own->second;
}

Expected<Json> WritePart(const v1::BundlePart& part, const std::string& stem,
                         const Toolchain& toolchain, const BlobStore& blobs, const fs::path& folder,
                         Json& tensors) {
  const auto trial = TRY(blobs.ReadMessage<v1::Trial>(part.trial()));
  TRY(WriteStoredModel(trial.model(), trial.external_files(), blobs, folder / (stem + ".onnx"),
                       {}));
  Json json = {{"model", stem + ".onnx"},
               {"compiled", part.compiled() ? Json(stem + CompiledSuffix(toolchain)) : Json()},
               {"options", Json::parse(ToolOptionsJson(part.options()))},
               {"inputs", Json::object()},
               {"outputs", NamesOf(trial.outputs())}};
  for (const v1::NamedValue& input : trial.inputs()) {
    json["inputs"][input.name()] = nullptr;
    if (part.compiled()) DescribeTensor(input.name(), input.value(), tensors);
  }
  if (part.compiled()) {
    json["calibration"] = TRY(WriteCalibration(trial, stem, toolchain, blobs, folder));
    json["inputs"] = json["calibration"][0];
  }
  for (const v1::ExpectedOutput& output : trial.outputs())
    DescribeTensor(output.name(), output.value(), tensors);
  return json;
}

}  // namespace

Expected<> CheckBundleFolder(const fs::path& folder, const std::vector<fs::path>& inputs) {
  std::error_code error;
  const fs::path place = fs::weakly_canonical(fs::absolute(folder), error);
  if (!fs::exists(place, error)) return {};
  if (!fs::is_directory(place, error)) return Invalid("{} is not a folder", folder.native());
  if (!fs::is_empty(place, error) && !fs::exists(place / kPlanFile, error)) {
    return Invalid("{} has files and is no bundle; name a new or empty folder", folder.native());
  }
  for (const fs::path& input : inputs) {
    if (StaysInside(fs::weakly_canonical(fs::absolute(input), error).lexically_relative(place))) {
      return Invalid("{} is inside {}, where it could be replaced", input.native(),
                     folder.native());
    }
  }
  return {};
}

Expected<> WriteBundleFolder(const v1::Fix& fix, const v1::Trial& original,
                             const Toolchain& toolchain, const BlobStore& blobs,
                             const fs::path& folder) {
  const v1::Bundle& bundle = fix.bundle();
  TRY(CreateFolders(folder / "calibration"));
  Json tensors = Json::object();
  for (const v1::NamedValue& input : original.inputs())
    DescribeTensor(input.name(), input.value(), tensors);
  Json parts = Json::array();
  Json compiled;
  uint32_t most_nodes = 0;
  for (const auto& [index, part] : std::views::enumerate(bundle.parts())) {
    const std::string stem = bundle.parts_size() == 1 ? "model" : std::format("part_{}", index + 1);
    parts.push_back(TRY(WritePart(part, stem, toolchain, blobs, folder, tensors)));
    if (!part.compiled() || part.nodes() < most_nodes) continue;
    most_nodes = part.nodes();
    compiled = parts.back()["compiled"];
  }
  const v1::Precision precision = toolchain.Abilities().precision();
  Json plan = {{"format", 1},
               {"model", fix.model()},
               {"toolchain", fix.toolchain()},
               {"target", toolchain.id().target},
               {"precision", WordFor(precision)},
               {"compiled", compiled},
               {"accelerated_share", bundle.accelerated_share()}};
  if (precision == v1::PRECISION_INT8)
    plan["int8_share"] = std::max(0.0, bundle.accelerated_share() - bundle.widened_share());
  if (original.optimise()) plan["optimise"] = true;
  plan.update({{"inputs", NamesOf(original.inputs())},
               {"outputs", NamesOf(original.outputs())},
               {"parts", parts},
               {"tensors", tensors}});
  TRY(WriteFile(folder / kPlanFile, plan.dump(2) + "\n"));
  TRY(CopyTree(toolchain.recipe().bundle->file, folder / "convert.py"));
  for (const fs::path& module : toolchain.recipe().bundle->modules)
    TRY(CopyTree(module, folder / module.filename()));
  for (const char* script : {"run.py", "run_on_cpu.py"}) {
    TRY(CopyTree(AdapterFolder() / "bundles" / script, folder / script));
  }
  return {};
}

Expected<> MoveBundle(const fs::path& from, const fs::path& to) try {
  fs::create_directories(to);
  // An older bundle may have had more parts.
  static const RE2 of_a_part(R"((model|part_\d+)(\.|_input_).*)");
  for (const fs::path& folder : {to, to / "calibration"}) {
    std::error_code absent;
    for (const fs::path& entry : fs::directory_iterator(folder, absent)) {
      if (RE2::FullMatch(entry.filename().native(), of_a_part)) fs::remove(entry);
    }
  }
  // Copied, since the two may be on different disks. The plan comes last, and names the files.
  for (const fs::path& entry : fs::directory_iterator(from)) {
    if (entry.filename() == kPlanFile) continue;
    fs::copy(entry, to / entry.filename(),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }
  return ReplaceFile(to / kPlanFile, TRY(ReadFile(from / kPlanFile)));
} catch (const fs::filesystem_error& error) {
  return Failed("cannot write {}: {}", to.native(), error.code().message());
}

Expected<> WriteNpy(const v1::Value& value, const BlobStore& blobs, const fs::path& file) {
  return WriteFile(file, TRY(FormatNpy(TRY(LoadValue(value, blobs)))));
}

Expected<> WriteStoredModel(
    const std::string& model,
    const google::protobuf::RepeatedPtrField<v1::ExternalFile>& external_files,
    const BlobStore& blobs, const fs::path& file, const std::vector<fs::path>& inputs) {
  DataFiles data_files;
  for (const v1::ExternalFile& external : external_files) {
    data_files[external.location()] = TRY(blobs.PathOf(external.digest()));
  }
  return WriteModel(TRY(blobs.PathOf(model).and_then(ReadModel)), data_files, file, inputs);
}

}  // namespace opgrid
