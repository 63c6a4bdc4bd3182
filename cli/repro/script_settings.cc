#include "cli/repro/script_settings.h"

#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <cmath>
#include <functional>
#include <ranges>

#include "shared/compare/tolerance.h"
#include "shared/models/value_blobs.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Settings = nlohmann::ordered_json;
using TensorWriter = std::function<Expected<Settings>(const Value&, const std::string& stem)>;

/// JSON has no infinity.
Settings Bound(Number number) {
  return std::isinf(number) ? Settings("inf") : Settings(static_cast<double>(number));
}

/// As in docs/adapter-protocol.md.
Expected<Settings> WriteParts(const Value& value, const std::string& stem,
                              const TensorWriter& write) {
  if (value.absent) return Settings::object();
  if (value.IsTensor()) return write(value, stem);
  Settings parts = Settings::array();
  for (const Value& element : value.elements) {
    parts.push_back(TRY(WriteParts(element, std::format("{}_{}", stem, parts.size()), write)));
  }
  if (value.kind == Value::Kind::kMap) return Settings{{"keys", parts[0]}, {"values", parts[1]}};
  return Settings{{"sequence", parts}};
}

class RawFolder {
 public:
  RawFolder(const BlobStore& blobs, std::filesystem::path folder)
      : blobs_(blobs), folder_(std::move(folder)) {}

  Expected<Settings> Input(const v1::NamedValue& input, size_t index) const {
    Settings described =
        TRY(WriteParts(TRY(LoadValue(input.value(), blobs_)), std::format("input_{}", index),
                       std::bind_front(&RawFolder::Write, this)));
    described["name"] = input.name();
    return described;
  }

  Expected<Settings> Output(const v1::ExpectedOutput& output, size_t index,
                            const Tolerance& tolerance) const {
    Settings described = {{"name", output.name()}};
    if (output.value().has_tensor()) {
      described["dtype"] = ElementTypeName(output.value().tensor().element_type());
    }
    // A difference in a fragile output proves nothing.
    if (!output.has_value() || !output.fragile().empty()) return described;
    described["expected"] =
        TRY(WriteParts(TRY(LoadValue(output.value(), blobs_)), std::format("output_{}", index),
                       [&](const Value& tensor, const std::string& stem) {
                         return WriteExpected(tensor, stem, output, tolerance);
                       }));
    return described;
  }

 private:
  Expected<Settings> Write(const Value& tensor, const std::string& stem) const {
    const std::string file = std::format("raw/{}.bin", stem);
    TRY(CreateFolders(folder_ / "raw"));
    TRY(WriteFile(folder_ / file, tensor.data.view));
    return Settings{{"dtype", tensor.element().name}, {"shape", tensor.shape}, {"file", file}};
  }

  Expected<Settings> WriteExpected(const Value& tensor, const std::string& stem,
                                   const v1::ExpectedOutput& output, Tolerance tolerance) const {
    const bool numpy_lacks = tensor.type >= kBfloat16;
    Settings described = TRY(Write(numpy_lacks ? ConvertTensor(tensor, kFloat32) : tensor, stem));
    described["shape_only"] = output.shape_only();
    if (!tensor.IsNumeric()) return described;
    const TensorView view{tensor.element(), tensor.shape, tensor.data.view, tensor.count()};
    const Number mask_from = MaskThreshold(view);
    const double flips = std::ceil(tolerance.flips * static_cast<double>(view.elements));
    if (view.IsDiscrete()) tolerance = {};
    described.update(
        {{"absolute", Bound(AbsoluteTolerance(tolerance, view, mask_from))},
         {"relative", tolerance.relative},
         {"slack", output.step() + output.noise()},
         {"mask_from", Bound(mask_from)},
         {"of_mask", tolerance.of_mask},
         {"overall", Bound(tolerance.parts ? tolerance.parts->error : tolerance.overall)},
         {"floor", tolerance.floor},
         {"flips", view.IsDiscrete() ? flips : 0}});
    if (output.undecided().empty() || !output.value().has_tensor()) return described;
    described["undecided"] = std::format("raw/{}_undecided.bin", stem);
    TRY(blobs_.CopyTo(output.undecided(), folder_ / described["undecided"].get<std::string>()));
    return described;
  }

  const BlobStore& blobs_;
  const std::filesystem::path folder_;
};

Expected<> AddAdapterSettings(const v1::Trial& trial, const Toolchain& toolchain,
                              const RawFolder& raw, Settings& settings) {
  // With no version, the adapter takes whichever is installed, such as one with a cure.
  settings["hello"] = {{"type", "hello"},
                       {"protocol", 1},
                       {"version", ""},
                       {"target", toolchain.id().target},
                       {"variant", toolchain.id().variant},
                       {"options", Settings::parse(toolchain.OptionsJson())}};
  if (trial.optimise()) settings["optimise"] = true;
  settings["glue"] = std::vector<std::string>(std::from_range, trial.glue());
  Settings inputs = Settings::array();
  for (const v1::NamedValue& input : trial.inputs())
    inputs.push_back(TRY(raw.Input(input, inputs.size())));
  Settings outputs = Settings::array();
  for (const v1::ExpectedOutput& output : trial.outputs()) {
    const Tolerance tolerance = ChooseTolerance(trial, output, toolchain.Abilities().precision());
    outputs.push_back(TRY(raw.Output(output, outputs.size(), tolerance)));
  }
  settings["inputs"] = std::move(inputs);
  settings["outputs"] = std::move(outputs);
  return {};
}

}  // namespace

Expected<std::string> ScriptSettings(const v1::Trial& trial, const v1::Result& result,
                                     const Toolchain& toolchain, const Driver& driver,
                                     const BlobStore& blobs, const std::filesystem::path& folder) {
  const Recipe& recipe = toolchain.recipe();
  Settings settings = {{"format", 1},
                       {"toolchain", toolchain.id().Text()},
                       {"verdict", WordFor(result.verdict())},
                       {"stage", WordFor(result.stage())},
                       {"message", result.message()},
                       {"on_board", !result.board().empty()},
                       {"command", driver.command},
                       {"environment", driver.environment},
                       {"timeout_seconds",
                        std::chrono::duration<double>(recipe.TimeoutFor(trial.optimise())).count()},
                       {"rules", Settings::array()}};
  for (const Rule& rule : recipe.rules) {
    settings["rules"].push_back(
        {{"match", rule.match->pattern()}, {"verdict", WordFor(rule.verdict)}});
  }
  if (const v1::WrongPart& wrong = result.wrong_part(); result.has_wrong_part()) {
    settings["wrong_part"] = {{"output", wrong.output()},
                              {"begin", std::vector<int64_t>(std::from_range, wrong.begin())},
                              {"end", std::vector<int64_t>(std::from_range, wrong.end())},
                              {"error", Bound(wrong.error())}};
  }
  if (toolchain.HasAdapter()) TRY(AddAdapterSettings(trial, toolchain, {blobs, folder}, settings));
  return settings.dump(1, ' ', false, Settings::error_handler_t::replace) + "\n";
}

}  // namespace opgrid
