#include "cli/fix/named_survey.h"

#include <algorithm>

#include "cli/commands/submit_order.h"
#include "cli/farm/run_client.h"
#include "report/analysis/families.h"
#include "report/json/report_reader.h"
#include "shared/base/text.h"
#include "shared/terminal/terminal.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {
namespace {

Expected<v1::Report> FetchSurvey(const FixOptions& options, const std::string& toolchain,
                                 const std::stop_token& stop) {
  if (NamesReportFile(options.survey)) return LoadReport(options.survey);
  const FarmLink farm = TRY(LinkToFarm(options.submit.server, stop));
  if (options.survey != "last") return GetReport(farm.coordinator, ValidUtf8(options.survey), stop);
  const auto family = [](const v1::ToolchainProgress& each) {
    return FamilyName(each.toolchain());
  };
  for (const v1::Run& run : TRY(ListRuns(farm.coordinator, 0, false, stop))) {
    if (run.has_survey() && run.state() == v1::RUN_STATE_FINISHED &&
        std::ranges::contains(run.toolchains(), FamilyName(toolchain), family)) {
      return GetReport(farm.coordinator, run.id(), stop);
    }
  }
  return Invalid("there is no finished survey of {} yet", FamilyName(toolchain));
}

}  // namespace

Expected<> AddNamedSurvey(const FixOptions& options, const std::stop_token& stop,
                          v1::FixRequest& request) {
  const std::string& named = options.submit.toolchains.toolchains[0];
  const std::string toolchain =
      NamesRecipeFile(named) ? TRY(ResolveToolchain(named)).id().Text() : TRY(CompleteId(named));
  const v1::Report report = TRY(FetchSurvey(options, toolchain, stop));
  const v1::Column* column = PartnerOf(toolchain, report);
  if (column == nullptr || column->support().empty())
    return Invalid("'{}' is no survey of {}", Printable(options.survey), FamilyName(toolchain));
  if (column->toolchain() != toolchain) Say("the survey is of " + column->toolchain());
  *request.mutable_support() = column->support();
  // Only the cures are of use, and the rest would be most of the submission.
  for (v1::OperatorSupport& support : *request.mutable_support()) {
    google::protobuf::erase_if(*support.mutable_limits(), [](const v1::Limit& limit) {
      return limit.cure() != v1::Limit::CURE_FOUND;
    });
  }
  return {};
}

}  // namespace opgrid
