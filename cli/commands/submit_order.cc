#include "cli/commands/submit_order.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <string>
#include <vector>

#include "cli/output/saved_outputs.h"
#include "cli/suite/suite.h"
#include "report/json/report_reader.h"
#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

Expected<std::string> CheckToolchain(const std::string& argument, bool is_remote) {
  if (!is_remote) {
    TRY(ResolveToolchain(argument));
  } else if (NamesRecipeFile(argument)) {
    // One suite then serves both a farm and this machine.
    return TRY(ResolveToolchain(argument)).id().Text();
  } else {
    TRY(ToolchainId::Parse(TRY(CompleteId(argument))));
  }
  return argument;
}

Expected<ToolchainFlags> GatherToolchains(const SubmitOptions& options, const Suite& suite) {
  ToolchainFlags flags = options.toolchains;
  flags.toolchains.clear();
  const bool is_remote = !options.server.address.empty();
  for (const auto& [place, argument] : suite.toolchains) {
    flags.toolchains.push_back(TRY(WithContext(place, CheckToolchain(argument, is_remote))));
  }
  flags.toolchains.append_range(options.toolchains.toolchains);
  if (!flags.toolchains.empty()) return flags;
  return Invalid("name a toolchain with -t{}; 'opgrid toolchains' lists those that are built in",
                 options.suite.empty() ? "" : ", or under 'toolchains' in the suite");
}

Expected<> CheckSomeAreUsable(const std::vector<v1::ModelSource>& models) {
  std::vector<std::string> causes;
  for (const v1::ModelSource& model : models) {
    if (model.unusable().empty()) return {};
    causes.push_back(Printable(std::format("{}: {}", model.name(), model.unusable())));
  }
  return Invalid("{}", Join(causes, "\n"));
}

Expected<> CheckPreprocessingIsUsed(const Sources& sources) {
  std::vector<v1::InputOption> options = sources.options;
  for (const v1::ModelSource& model : sources.models) options.append_range(model.input_options());
  const auto has_images = [](const v1::InputOption& option) {
    return std::ranges::contains(option.samples().files(), v1::SampleFile::KIND_IMAGE,
                                 &v1::SampleFile::kind);
  };
  if (std::ranges::any_of(options, has_images) ||
      std::ranges::none_of(options, &v1::InputOption::has_preprocessing)) {
    return {};
  }
  return Invalid("--preprocess is for images, and no --samples has any");
}

Expected<> AddJudging(JudgingOptions flags, const JudgingOptions& suite,
                      v1::Submission& submission) {
  submission.set_max_error(flags.max_error > 0 ? flags.max_error : suite.max_error);
  submission.set_models_only(flags.models_only || suite.models_only);
  flags.fail_on.insert_range(suite.fail_on);
  for (const v1::FailOn kind : flags.fail_on) submission.add_fail_on(kind);
  submission.set_optimise(flags.optimise || suite.optimise);
  submission.set_max_slowdown(flags.max_slowdown > 0 ? flags.max_slowdown : suite.max_slowdown);
  if (flags.max_slowdown > 0 && !flags.fail_on.contains(v1::FAIL_ON_SLOWER))
    return Invalid("--max-slowdown needs --fail-on slower");
  if (!submission.has_fix()) return {};
  if (submission.models_only()) return Invalid("--fix needs the cases, so not only models can run");
  if (flags.fail_on.contains(v1::FAIL_ON_FALLBACK)) submission.mutable_fix()->set_no_fallback(true);
  return {};
}

Expected<> AddSurveyRequest(const SubmitOptions& options, const Suite& suite,
                            v1::Submission& submission) {
  const auto& survey = options.survey ? options.survey : suite.survey;
  if (!survey) return {};
  if (submission.models().empty()) {
    if (submission.models_only()) return Invalid("only models are to run, and the suite has none");
    for (const auto& [kind, texts] : ListFlags(options.inputs)) {
      if (!texts.empty())
        return Invalid("--{} is for models, and the suite has none", NameOf(kind));
    }
  }
  if (submission.models_only()) return {};
  *submission.mutable_survey() = *survey;
  if (submission.has_fix()) submission.mutable_survey()->set_fix(true);
  return {};
}

void NoteSkipped(Skipped skipped, const Sources& sources, v1::Submission& submission) {
  constexpr size_t kMostNamed = 100;
  skipped.insert_range(sources.skipped);
  for (const std::string& entry : skipped | std::views::take(kMostNamed)) {
    submission.add_notes("skipped " + entry);
  }
  if (skipped.size() <= kMostNamed) return;
  submission.add_notes(std::format("skipped {} more", skipped.size() - kMostNamed));
}

Expected<> AddBaseline(const std::string& baseline, const fs::path& scratch, Order& order) {
  if (!NamesReportFile(baseline)) {
    order.submission.set_baseline_run(ValidUtf8(baseline));
    return {};
  }
  const std::string bytes = TRY(LoadBaseline(baseline)).SerializeAsString();
  const std::string digest = DigestOf(bytes);
  order.submission.set_baseline_report(digest);
  order.models.sources.files_by_digest[digest] = scratch / digest;
  return WriteFile(scratch / digest, bytes);
}

}  // namespace

bool NamesReportFile(const std::string& argument) {
  std::error_code error;
  return argument != "last" &&
         (argument.find_first_of("./") != std::string::npos || fs::exists(argument, error));
}

Expected<Order> DraftOrder(const SubmitOptions& options, const fs::path& scratch) {
  if (options.models.empty() && options.suite.empty() && !options.survey) {
    return Invalid("name a MODEL, a folder of models or a --suite (see --help)");
  }
  const Suite suite = options.suite.empty() ? Suite() : TRY(LoadSuite(options.suite));
  Order order;
  order.toolchains = TRY(GatherToolchains(options, suite));
  order.models = TRY(CollectSuiteSources(suite, options.models, options.inputs, scratch));
  const Sources& sources = order.models.sources;

  std::vector<fs::path> inputs = sources.Files();
  inputs.append_range(order.toolchains.toolchains);
  inputs.insert(inputs.end(), {options.suite, options.baseline});
  TRY(CheckOutputs(options.output, inputs));
  if (!sources.models.empty()) TRY(CheckSomeAreUsable(sources.models));

  v1::Submission& submission = order.submission;
  submission.mutable_models()->Assign(sources.models.begin(), sources.models.end());
  submission.mutable_input_options()->Assign(sources.options.begin(), sources.options.end());
  submission.set_no_cache(options.no_cache);
  submission.set_recheck(std::max(options.recheck, suite.recheck));
  NoteSkipped(suite.skipped, sources, submission);
  submission.set_no_reduce(options.no_reduce);
  submission.set_no_pack(options.no_pack);
  if (options.fix) *submission.mutable_fix() = *options.fix;
  TRY(AddJudging(options.judging, suite.judging, submission));
  TRY(AddSurveyRequest(options, suite, submission));
  submission.set_suite(suite.name);
  order.save_outputs = options.save_outputs.empty() ? suite.save_outputs : options.save_outputs;
  submission.set_keep_outputs(!order.save_outputs.empty());
  if (submission.keep_outputs()) TRY(CheckOutputFolder(order.save_outputs));
  TRY(CheckPreprocessingIsUsed(sources));
  if (!options.baseline.empty()) TRY(AddBaseline(options.baseline, scratch, order));
  return order;
}

}  // namespace opgrid
