#include "report/summary/changelog.h"

#include <algorithm>
#include <format>
#include <functional>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <vector>

#include "report/analysis/advice.h"
#include "report/analysis/cells.h"
#include "report/analysis/contrast.h"
#include "report/analysis/families.h"
#include "report/analysis/history.h"
#include "report/analysis/ranking.h"
#include "report/analysis/slowdowns.h"
#include "report/analysis/support.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Changes = std::vector<const v1::CellChange*>;

/// Over all toolchains. The other regressions get a line together.
constexpr size_t kMostExplained = 3;
constexpr size_t kMostSlower = 5;
constexpr size_t kMostCautions = 4;
constexpr std::string_view kIndent = "           ";

std::string Arrow(const v1::CellChange& change) {
  const std::string after = WordFor(change.new_verdict());
  if (change.old_verdict() == v1::VERDICT_UNSPECIFIED) return "new, " + after;
  return std::format("{} → {}", WordFor(change.old_verdict()), after);
}

/// Keeps the order of first appearance, then puts the largest groups first.
template <typename Key>
std::vector<Changes> GroupChanges(const Changes& changes, Key key) {
  std::vector<Changes> groups;
  std::map<std::invoke_result_t<Key, const v1::CellChange&>, size_t> indices;
  for (const v1::CellChange* change : changes) {
    const auto [index, is_new] = indices.try_emplace(key(*change), groups.size());
    if (is_new) groups.emplace_back();
    groups[index->second].push_back(change);
  }
  std::ranges::stable_sort(groups, std::greater(), &Changes::size);
  return groups;
}

/// One list of a comparison, for one toolchain.
struct Split {
  Split(const google::protobuf::RepeatedPtrField<v1::CellChange>& changes,
        const std::string& toolchain) {
    for (const v1::CellChange& change : changes) {
      if (change.new_toolchain() != toolchain) continue;
      if (change.rejudged()) {
        rejudged.push_back(&change);
      } else {
        (change.has_model() ? models : cases).push_back(&change);
      }
    }
  }

  size_t size() const { return cases.size() + models.size() + rejudged.size(); }

  Changes cases;
  Changes models;
  Changes rejudged;
};

/// "Conv (3)", or "Conv (3, pass → crash)".
std::vector<std::string> ListOperators(const Changes& cases, bool with_verdicts) {
  const auto detail = [&](const v1::CellChange& change) {
    return (with_verdicts ? ", " + Arrow(change) : "") +
           (change.caveat().empty() ? "" : ", in doubt");
  };
  std::vector<std::string> items;
  for (const Changes& group : GroupChanges(
           cases, [&](const v1::CellChange& change) { return change.op() + detail(change); })) {
    items.push_back(std::format("{} ({}{})", group[0]->op(), group.size(), detail(*group[0])));
  }
  return items;
}

std::vector<std::string> ListWholeModels(const Changes& models, bool with_verdicts) {
  std::vector<std::string> items;
  for (const v1::CellChange* change : models) {
    std::vector<std::string> details = {with_verdicts ? Arrow(*change) : "", change->caveat()};
    std::erase(details, "");
    items.push_back(change->model() + (details.empty() ? "" : " (" + Join(details, "; ") + ")"));
  }
  return items;
}

class Changelog {
 public:
  Changelog(const v1::Report& report, const v1::Comparison& comparison, const Layout& layout)
      : report_(report),
        comparison_(comparison),
        layout_(layout),
        models_by_case_(FindModelsByCase(report.plan())) {
    for (const v1::Case& one : report.plan().cases()) cases_by_id_[one.id()] = &one;
  }

  std::string Render() {
    std::vector<std::string> sections;
    for (const v1::Pairing& pairing : comparison_.pairings()) sections.push_back(Step(pairing));
    std::string ending;
    const size_t notes = comparison_.notes().size();
    const size_t shown = layout_.everything ? notes : std::min(notes, kMostCautions);
    for (const std::string& note : comparison_.notes() | std::views::take(shown)) {
      ending += layout_.Line("note: ", note, 2);
    }
    if (shown < notes) ending += std::format("… and {}\n", Count(notes - shown, "more note"));
    for (const Advice& advice : AdviseOnUpgrades(report_)) {
      const bool is_upgrade = FamilyName(advice.from) == FamilyName(advice.to);
      ending += layout_.Line("",
                             std::format("{} from {} to {}: {}", is_upgrade ? "Upgrade" : "Move",
                                         advice.from, advice.to, advice.text),
                             4);
    }
    if (!ending.empty()) sections.push_back(ending);
    return Join(sections, "\n");
  }

 private:
  std::string Step(const v1::Pairing& pairing) {
    const Split broken(comparison_.regressions(), pairing.new_toolchain());
    const Split fixed(comparison_.fixes(), pairing.new_toolchain());
    const Split changed(comparison_.changed(), pairing.new_toolchain());
    std::string text =
        std::format("{}: ", layout_.terminal.Paint(Heading(pairing), Tone::kHeading));
    const size_t unjudged = Split(comparison_.unjudged(), pairing.new_toolchain()).size();
    const size_t regressions =
        broken.size() + std::ranges::count(comparison_.new_limits(), pairing.new_toolchain(),
                                           &v1::NewLimit::new_toolchain);
    if (regressions + fixed.size() + changed.size() + unjudged == 0) {
      return text + (pairing.old_toolchain().empty() ? "no findings\n" : "nothing changed\n");
    }
    text += std::format(
        "{}, {}, {} changed{}\n",
        layout_.terminal.Paint(Count(regressions, "regression"),
                               regressions > 0 ? Tone::kBad : Tone::kGood),
        fixed.size() == 1 ? "1 fix" : std::format("{} fixes", fixed.size()), changed.size(),
        unjudged == 0 ? "" : std::format("; {} that passed went unjudged", unjudged));
    text += Regressions(broken, *ColumnOf(report_, pairing.new_toolchain()));
    text += Operators("  fixed    ", fixed.cases, layout_.everything);
    text += layout_.List("  fixed    whole model ",
                         ListWholeModels(fixed.models, layout_.everything), 2);
    std::vector<std::string> others = ListOperators(changed.cases, true);
    others.append_range(ListWholeModels(changed.models, true));
    std::vector<std::string> rejudged;
    for (const Split* split : {&broken, &fixed, &changed}) {
      for (const v1::CellChange* change : split->rejudged) {
        rejudged.push_back(std::format(
            "{} ({})", change->has_model() ? change->model() : change->op(), Arrow(*change)));
      }
    }
    return text + layout_.List("  changed  ", others) + layout_.List("  rejudged ", rejudged, 3);
  }

  std::string Heading(const v1::Pairing& pairing) const {
    const std::string& before = pairing.old_toolchain();
    std::string heading = pairing.new_toolchain();
    if (!before.empty() && before != heading) heading += ", against " + before;
    const std::string& run = comparison_.baseline();
    if (!run.empty() && run != report_.run().id()) {
      heading += (heading == pairing.new_toolchain() ? ", against run " : " of run ") + run;
    }
    return Printable(heading);
  }

  std::vector<std::string> Touched(const Changes& cases) const {
    std::set<std::string> models;
    for (const v1::CellChange* change : cases) {
      const auto found = models_by_case_.find(change->case_id());
      if (found != models_by_case_.end()) models.insert_range(found->second);
    }
    return {std::from_range, models};
  }

  std::string Operators(std::string_view label, const Changes& cases, bool with_verdicts) const {
    return layout_.List(label, ListOperators(cases, with_verdicts), 4) +
           layout_.List(std::format("{}in ", kIndent), Touched(cases));
  }

  bool TakeRoom() { return layout_.everything || explained_++ < kMostExplained; }

  std::string Regressions(const Split& broken, const v1::Column& column) {
    std::vector<Changes> groups = GroupChanges(broken.cases, [&](const v1::CellChange& change) {
      return std::tuple(change.op(), change.old_verdict(), change.caveat(),
                        ReasonOf(*ResultOf(column, Subject::Of(change))));
    });
    // A case that is merely new is less of a surprise.
    std::ranges::stable_partition(groups, [](const Changes& group) {
      return group.front()->old_verdict() != v1::VERDICT_UNSPECIFIED;
    });
    std::string text;
    Changes other_cases;
    for (const Changes& group : groups) {
      if (TakeRoom()) {
        text += Explain(group, column);
      } else {
        other_cases.append_range(group);
      }
    }
    text += Operators("  broke    ", other_cases, true);

    const std::vector<std::string> touched = Touched(broken.cases);
    Changes other_models;
    std::vector<std::string> slower;
    for (const v1::CellChange* change : broken.models) {
      if (change->has_slowdown())
        slower.push_back(
            std::format("{}: {}", change->model(), DescribeSlowdown(change->slowdown())));
      if (IsOnlySlower(*change)) continue;
      if (std::ranges::contains(touched, change->model()) || !TakeRoom()) {
        other_models.push_back(change);
        continue;
      }
      const v1::Result& result = *ResultOf(column, Subject::Of(*change));
      text += layout_.List("  broke    whole model ", ListWholeModels({change}, true), 2) +
              layout_.List(std::format("{}culprit ", kIndent),
                           {std::from_range, result.culprit().ops()}) +
              layout_.Line(std::format("{}says ", kIndent), result.message());
    }
    text += layout_.List("  broke    whole model ", ListWholeModels(other_models, true), 3);
    const size_t shown = layout_.everything ? slower.size() : std::min(slower.size(), kMostSlower);
    for (const std::string& line : slower | std::views::take(shown))
      text += layout_.Line("  slower   ", line, 2);
    if (shown == slower.size()) return text;
    return text + std::format("  slower   … and {}\n", Count(slower.size() - shown, "more model"));
  }

  std::string Explain(const Changes& group, const v1::Column& column) const {
    const v1::CellChange& first = *group.front();
    Cases failing;
    for (const v1::CellChange* change : group)
      failing.push_back(cases_by_id_.at(change->case_id()));
    Cases passing;
    for (const v1::Case& one : report_.plan().cases()) {
      if (one.op() == first.op() && VerdictOf(column, Subject::Of(one)) == v1::VERDICT_PASS) {
        passing.push_back(&one);
      }
    }
    const auto detail = [&](std::string_view label, std::string_view text) {
      return layout_.Line(std::format("{}{} ", kIndent, label), text);
    };
    const v1::Result& result = *ResultOf(column, Subject::Of(first));
    return layout_.Line("  broke    ",
                        std::format("{}: {} ({})", first.op(), Arrow(first), Extent(failing)), 2) +
           detail("but", first.caveat()) +
           (failing.front()->has_survey()
                ? layout_.Line(std::format("{}now ", kIndent),
                               LimitIndex(column).TextFor(first.case_id()), 2)
                : detail("when", Contrast(failing, passing, result.edge_search()))) +
           layout_.List(std::format("{}in ", kIndent), Touched(group)) +
           detail("says", WithOwnName(result.message(), report_.plan(), first.case_id()));
  }

  const v1::Report& report_;
  const v1::Comparison& comparison_;
  const Layout& layout_;
  const ModelsByCase models_by_case_;
  std::map<std::string, const v1::Case*> cases_by_id_;
  size_t explained_ = 0;
};

}  // namespace

std::string RenderChangelog(const v1::Report& report, const Layout& layout) {
  const v1::Comparison comparison =
      report.has_comparison() ? report.comparison() : CompareSuccessiveVersions(report);
  return Changelog(report, comparison, layout).Render();
}

}  // namespace opgrid
