#include "report/analysis/chip_tables.h"

#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "report/analysis/cost.h"
#include "report/analysis/families.h"
#include "shared/results/cost.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// In the order in which they are printed.
enum class Footnote { kArrow, kBundle, kConverted, kEstimate, kFloor, kMeasured };

std::string TextOfFootnote(Footnote note) {
  switch (note) {
    case Footnote::kArrow:
      return "A figure after → is that of the fixed model; ? is unknown.";
    case Footnote::kBundle:
      return "A bundle's parts were judged. 'opgrid fix --bundle' writes it, and judges the whole.";
    case Footnote::kConverted:
      return "If a toolchain refuses the model's opset, the figures are for the model in an opset "
             "that it takes.";
    case Footnote::kEstimate:
      return "An estimate is the vendor's own, without the CPU's nodes. Do not compare two "
             "vendors' estimates.";
    case Footnote::kFloor:
      return "A floor counts only some layers, so the real time can be many times as long.";
    case Footnote::kMeasured:
      break;
  }
  return "A measured time is the median of several runs on the worker's CPU, or on the board.";
}

bool NeedsBundle(const v1::Fix& fix) {
  const bool has_drop_in =
      fix.after().empty() ? Works(fix.before().verdict()) : Works(fix.after(0).verdict());
  return !has_drop_in && !fix.bundle().parts().empty();
}

/// Its compiled parts together. Only a single part has the whole model's error.
v1::Result SumUpBundle(const v1::Bundle& bundle) {
  if (bundle.parts_size() == 1) return bundle.parts(0).result();
  auto compiled = bundle.parts() | std::views::filter(&v1::BundlePart::compiled);
  v1::Result sum;
  if (compiled.empty()) return sum;
  auto& measures = *sum.mutable_measures();
  for (const char* name : {kPartitionsMeasure, kEstimateMeasure, kCyclesMeasure, kFloorMeasure}) {
    const auto has_it = [&](const v1::BundlePart& part) {
      return MeasureOf(part.result(), name).has_value();
    };
    if (!std::ranges::all_of(compiled, has_it)) continue;
    for (const v1::BundlePart& part : compiled) measures[name] += part.result().measures().at(name);
  }
  if (const auto level = MeasureOf(compiled.front().result(), kLevelMeasure))
    measures[kLevelMeasure] = *level;
  return sum;
}

/// Nothing unless the fix has changed the model into one that works.
std::optional<v1::Result> ResultAfterFix(const v1::Fix& fix) {
  if (fix.state() == v1::FIX_STATE_INCOMPLETE) return std::nullopt;
  if (NeedsBundle(fix)) return SumUpBundle(fix.bundle());
  const auto works = [](const v1::Result& after) { return Works(after.verdict()); };
  if (fix.after().empty() || !std::ranges::all_of(fix.after(), works)) return std::nullopt;
  return fix.after(0);
}

std::string AnswerAfterFix(const v1::Fix& fix) {
  if (fix.state() == v1::FIX_STATE_NOT_NEEDED) return "not needed";
  if (fix.state() == v1::FIX_STATE_FIXED)
    return std::ranges::all_of(fix.after(), IsShownToWork) ? "yes" : "unchecked";
  if (fix.state() == v1::FIX_STATE_INCOMPLETE || fix.state() == v1::FIX_STATE_UNSPECIFIED)
    return "unknown";
  if (NeedsBundle(fix)) {
    if (fix.bundle().state() != v1::FIX_STATE_FIXED) return "partly, as a bundle";
    const auto is_shown = [](const v1::BundlePart& part) {
      return !part.compiled() || IsShownToWork(part.result());
    };
    return std::ranges::all_of(fix.bundle().parts(), is_shown) ? "as a bundle"
                                                               : "unchecked, as a bundle";
  }
  if (ResultAfterFix(fix)) return "partly";
  if (fix.out_of_budget()) return "unknown";
  return Works(fix.before().verdict()) ? "no change" : "no";
}

class ChipComparer {
 public:
  explicit ChipComparer(const v1::Report& report) : report_(report) {
    for (const v1::Fix& fix : report.fixes()) fixes_[{fix.model(), fix.toolchain()}] = &fix;
  }

  ChipTables Run() && {
    ChipTables all{.titles = {"Toolchain", "Works", "Error", "Partitions", "Time"},
                   .is_the_point = FamiliesOf(report_).size() > 1 || !fixes_.empty()};
    if (!fixes_.empty()) all.titles.insert(all.titles.begin() + 2, "After fix");
    std::map<std::pair<const v1::Model*, const v1::Column*>, ModelAnswer> answers;
    for (const ModelAnswer& answer : AnswerForModels(report_))
      answers.emplace(std::pair(answer.model, answer.column), answer);
    for (const v1::Model& model : report_.plan().models()) {
      if (!model.unusable().empty()) continue;
      ChipTable& table = all.tables.emplace_back(&model);
      for (const v1::Column& column : report_.columns())
        table.rows.push_back(MakeRow(answers.at({&model, &column})));
    }
    all.notes.assign_range(footnotes_ | std::views::transform(TextOfFootnote));
    return all;
  }

 private:
  ChipTable::Row MakeRow(const ModelAnswer& answer) {
    const auto found = fixes_.find({answer.model->name(), answer.column->toolchain()});
    const v1::Fix& fix = found == fixes_.end() ? v1::Fix::default_instance() : *found->second;
    const v1::Result& before = ResultOfNodes(*answer.result);
    const std::optional<v1::Result> after = ResultAfterFix(fix);
    ChipTable::Row row{answer};
    if (!fixes_.empty()) row.cells.push_back(AnswerAfterFix(fix));
    if (after && NeedsBundle(fix)) footnotes_.insert(Footnote::kBundle);
    if (answer.result->has_converted()) footnotes_.insert(Footnote::kConverted);

    const auto error = [](const v1::Result& result) {
      return ModelAnswer{.result = &result}.Error();
    };
    row.cells.push_back(Arrow(error(before), after.transform(error)));
    row.cells.push_back(Arrow(DescribePartitions(before), after.transform(DescribePartitions)));
    // Two labelled times would not fit a line.
    const v1::Result& timed = after && ChooseTime(*after) != nullptr ? *after : before;
    row.cells.push_back(&timed == &before ? Arrow(LabelTime(before), {})
                                          : Arrow("", LabelTime(timed)));
    if (const char* measure = ChooseTime(timed)) {
      const std::string_view name = measure;
      const Footnote vendors = name == kFloorMeasure ? Footnote::kFloor : Footnote::kEstimate;
      footnotes_.insert(name == kTimeMeasure ? Footnote::kMeasured : vendors);
    }
    return row;
  }

  std::string Arrow(const std::string& before, const std::optional<std::string>& after) {
    if (!after || *after == before) return before.empty() ? "-" : before;
    footnotes_.insert(Footnote::kArrow);
    return std::format("{}{}→ {}", before, before.empty() ? "" : " ",
                       after->empty() ? "?" : *after);
  }

  const v1::Report& report_;
  /// By model and toolchain.
  std::map<std::pair<std::string_view, std::string_view>, const v1::Fix*> fixes_;
  std::set<Footnote> footnotes_;
};

}  // namespace

ChipTables CompareChips(const v1::Report& report) {
  if (report.columns_size() < 2 && report.fixes().empty()) return {};
  return ChipComparer(report).Run();
}

}  // namespace opgrid
