#include "graph/commands/merge.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "graph/changes/fix_shapes.h"
#include "graph/changes/tidy.h"
#include "graph/changes/types.h"
#include "graph/commands/merge_checks.h"
#include "graph/editing/defects.h"
#include "graph/editing/near_names.h"
#include "shared/base/text.h"
#include "shared/models/model_writer.h"
#include "shared/sources/input_flags.h"
#include "shared/sources/option_targets.h"

namespace opgrid {
namespace {

Expected<std::vector<std::string>> ChoosePrefixes(const MergeOptions& options) {
  if (!options.prefixes.empty()) {
    const std::set distinct(std::from_range, options.prefixes);
    if (options.prefixes.size() == options.models.size() &&
        distinct.size() == options.models.size()) {
      return options.prefixes;
    }
    return Invalid("give --prefix once for each model, each time another");
  }
  std::vector<std::string> prefixes;
  for (const std::filesystem::path& model : options.models) {
    const std::string stem = ValidUtf8(model.stem().native());
    std::string prefix = stem + "/";
    for (int number = 2; std::ranges::contains(prefixes, prefix); ++number) {
      prefix = std::format("{}_{}/", stem, number);
    }
    prefixes.push_back(prefix);
  }
  return prefixes;
}

Expected<MergePart> OpenPart(const std::filesystem::path& file, const std::string& prefix,
                             bool force) {
  MergePart part{file, prefix, TRY(ReadNamedModel(file))};
  part.data_files = TRY(WithContext(part.name, AttachData(file, part.model)));
  SortNodes(*part.model.mutable_graph());
  SeparateNodeNames(*part.model.mutable_graph());
  if (const std::vector<Defect> defects = ListDefects(part.model); !defects.empty() && !force) {
    return Invalid("{} is not valid ONNX: {}\n{}", part.name, defects[0].Text(), kForceHint);
  }
  RefreshTypes(part.model, /*complete=*/false);
  return part;
}

/// Each shape applies to every part that has such an input.
Expected<> FixShapes(std::vector<MergePart>& parts, const std::vector<std::string>& shapes) {
  for (const std::string& shape : shapes) {
    v1::OptionTargets targets;
    const v1::InputOption option = TRY(WithContext("--shape " + shape, ParseShapeOption(shape)));
    for (MergePart& part : parts) {
      const v1::OptionTargets own = FindOptionTargets(part.model.graph());
      targets.MergeFrom(own);
      if (!CheckOptionNames({option}, own)) continue;
      TRY(WithContext(std::format("--shape {}: {}", shape, part.name),
                      ApplyShapeOption(part.model, option)));
    }
    TRY(CheckOptionNames({option}, targets));
  }
  return {};
}

/// Returns what speaks against the merged model. Empty if nothing does.
Expected<std::string> FindObjection(std::vector<MergePart> parts, Merged& merged,
                                    const MergeOptions& options, const GivenInputs& given) {
  const bool parts_fit =
      std::ranges::none_of(parts, [](auto& part) { return FindMisfit(part.model).has_value(); });
  if (const std::vector<Defect> defects = ListDefects(merged.model); !defects.empty()) {
    return "the result is not valid ONNX: " + defects[0].Text();
  }
  if (const auto misfit = FindMisfit(merged.model); misfit && parts_fit) {
    return "the result's types or shapes do not fit: " + misfit->Text();
  }
  if (options.write.no_verify) {
    Tell("not verified, as asked");
    return "";
  }
  const auto [likeness, samples] = TRY(VerifyMerge(std::move(parts), merged, options.rules, given));
  if (likeness.kind == Likeness::Kind::kDifferent) {
    return "the result departs from the separate models: " + likeness.reason;
  }
  Tell(DescribeLikeness(likeness, samples, "the separate models"));
  return "";
}

}  // namespace

Expected<ExitStatus> Merge(const MergeOptions& options) {
  if (options.models.size() < 2) return Invalid("name two models at least");
  const std::vector<std::string> prefixes = TRY(ChoosePrefixes(options));
  std::vector<std::filesystem::path> inputs = options.models;
  std::vector<MergePart> parts;
  for (const auto& [file, prefix] : std::views::zip(options.models, prefixes)) {
    parts.push_back(TRY(OpenPart(file, prefix, options.write.force)));
    inputs.append_range(std::views::values(parts.back().data_files));
  }
  TRY(CheckModelOutput(options.write.output, inputs));
  TRY(FixShapes(parts, options.shapes));

  Merged merged = TRY(MergeModels(parts, options.rules));
  const GivenInputs given = TRY(GivenInputs::Read(options.write.inputs, merged.model.graph()));
  inputs.append_range(given.files());
  for (const std::string& note : merged.notes) Tell(note);
  Tell("prefixes: " + ListNames(prefixes));
  const auto outputs =
      std::views::transform(merged.model.graph().output(), &onnx::ValueInfoProto::name);
  Tell("outputs: " + ListNames({std::from_range, outputs}));

  const std::string objection = TRY(FindObjection(std::move(parts), merged, options, given));
  if (!objection.empty() && !options.write.force) return Invalid("{}\n{}", objection, kForceHint);
  if (!objection.empty()) Tell(objection);
  TRY(Save(std::move(merged.model), merged.data_files, options.write.output, inputs));
  return objection.empty() ? ExitStatus::kClean : ExitStatus::kFindings;
}

}  // namespace opgrid
