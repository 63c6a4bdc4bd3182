#include "cli/commands/diff.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "cli/output/deliver.h"
#include "report/analysis/comparison.h"
#include "report/analysis/families.h"
#include "report/analysis/outcome.h"
#include "report/analysis/slowdowns.h"
#include "report/json/comparison_json.h"
#include "report/json/report_reader.h"
#include "report/summary/changelog.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

std::string ListColumns(const v1::Report& report) {
  return Join(std::views::transform(report.columns(), &v1::Column::toolchain));
}

void KeepColumns(v1::Report& report, const auto& is_kept) {
  google::protobuf::erase_if(*report.mutable_columns(), [&](const v1::Column& column) {
    return !is_kept(column.toolchain());
  });
}

/// Keeps the columns that `choice` names, by id or by version.
Expected<> Choose(v1::Report& report, std::string_view flag, const std::string& choice) {
  if (choice.empty()) return {};
  const std::string all = ListColumns(report);
  for (const std::string& wanted : {choice, choice + ".0"}) {
    const auto is_wanted = [&](const std::string& toolchain) {
      return toolchain == wanted || VersionOf(toolchain) == wanted;
    };
    if (std::ranges::none_of(report.columns(), is_wanted, &v1::Column::toolchain)) continue;
    KeepColumns(report, is_wanted);
    return {};
  }
  return Invalid("{} {}: the report has no such toolchain or version; it has {}", flag, choice,
                 all);
}

/// Within one report, the new side is each family's newest version unless it was chosen, and no
/// column is on both sides.
void SplitVersions(const DiffOptions& options, v1::Report& before, v1::Report& after) {
  if (options.to.empty()) {
    std::vector<std::string> newest;
    for (const Family& family : FamiliesOf(after)) {
      newest.push_back(family.versions.back()->toolchain());
    }
    KeepColumns(after, [&](const std::string& id) { return std::ranges::contains(newest, id); });
  }
  KeepColumns(before, [&](const std::string& id) { return ColumnOf(after, id) == nullptr; });
}

Expected<std::vector<v1::Pairing>> Pair(const DiffOptions& options, v1::Report& before,
                                        v1::Report& after) {
  const std::string all = ListColumns(before);
  const bool is_one_report = options.new_file.empty();
  TRY(Choose(before, "--from", options.from));
  TRY(Choose(after, "--to", options.to));
  if (is_one_report) SplitVersions(options, before, after);
  // Two toolchains that were both named are compared even if they are of different families.
  if (!options.from.empty() && !options.to.empty() && before.columns_size() == 1 &&
      after.columns_size() == 1) {
    std::vector<v1::Pairing> pairings = PairToolchains(before, after);
    pairings.front().set_old_toolchain(before.columns(0).toolchain());
    return pairings;
  }
  if (is_one_report || !options.from.empty()) {
    KeepColumns(after, [&](const std::string& id) { return PartnerOf(id, before) != nullptr; });
    if (after.columns().empty()) {
      return Invalid(
          "no two versions of one toolchain are there to compare; {} has {}. Name two "
          "reports, or two toolchains with --from and --to",
          options.old_file.native(), all);
    }
  }
  return PairToolchains(before, after);
}

}  // namespace

Expected<ExitStatus> Diff(const DiffOptions& options, const std::stop_token& /*stop*/) {
  if (!options.json.empty()) {
    TRY(CheckOutputs({.files = {{"--json", options.json}}}, {options.old_file, options.new_file}));
  }
  v1::Report before = TRY(LoadBaseline(options.old_file));
  v1::Report after = options.new_file.empty() ? before : TRY(LoadReport(options.new_file));
  if (options.fails_on_slower) after.mutable_run()->add_fail_on(v1::FAIL_ON_SLOWER);
  if (options.max_slowdown > 0) {
    if (!FailsOnSlower(after.run())) return Invalid("--max-slowdown needs --fail-on slower");
    after.mutable_run()->set_max_slowdown(options.max_slowdown);
  }
  const std::vector<v1::Pairing> pairings = TRY(Pair(options, before, after));
  *after.mutable_comparison() = Compare(before, after, pairings);

  const auto json = [&] { return ComparisonJson(after.comparison()).dump(1) + "\n"; };
  Print(options.json == "-"
            ? json()
            : RenderChangelog(after, {Terminal::Of(STDOUT_FILENO), options.everything}));
  for (const std::string& gap : ListGaps(after)) Say(gap);
  if (!options.json.empty() && options.json != "-") TRY(ReplaceFile(options.json, json()));
  return StatusOf(after);
}

}  // namespace opgrid
