#include "coordinator/survey/limit_wording.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>

#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr size_t kMostListed = 4;

using Seen = std::vector<const Observation*>;

/// What a toolchain did, beside a limit of that verdict.
std::string PhraseOf(const v1::Result& result, v1::Verdict limit) {
  switch (result.verdict()) {
    case v1::VERDICT_PASS:
      if (limit == v1::VERDICT_FALLBACK) return "on the NPU";
      return IsUnchecked(result) ? "accepted, but unchecked," : "works";
    case v1::VERDICT_FALLBACK:
      if (limit == v1::VERDICT_FALLBACK) return "on the CPU";
      return IsUnchecked(result) ? "on the CPU, and unchecked," : "works on the CPU";
    case v1::VERDICT_UNSUPPORTED:
      return "refused";
    case v1::VERDICT_MISMATCH:
      return "wrong";
    case v1::VERDICT_CRASH:
      return "crashes";
    default:
      return "times out";
  }
}

/// "1, 2 or 3". Values that hold commas have an "or" between each two.
std::string JoinValues(std::vector<std::string> values) {
  const bool has_commas =
      std::ranges::any_of(values, [](const auto& each) { return each.contains(','); });
  if (values.size() < 2 || has_commas) return Join(values, " or ");
  const std::string last = std::move(values.back());
  values.pop_back();
  return std::format("{} or {}", Join(values), last);
}

/// "with axis 1 or 2", "with indices", "without bias".
std::string With(const std::string& name, const std::string& values) {
  if (values == "yes" || values == "no") return (values == "yes" ? "with " : "without ") + name;
  return std::format("with {} {}", name, values);
}

std::string WithChoices(const Observation& seen) {
  if (seen.IsNodeTest()) return "in " + seen.one->survey().node_test();
  const auto phrase = [](const v1::Choice& choice) { return With(choice.name(), choice.value()); };
  return Join(std::views::transform(seen.choices(), phrase), " and ");
}

std::string ListAlternatives(const std::vector<std::string>& phrases) {
  std::string listed = Join(phrases | std::views::take(kMostListed), ", or ");
  if (phrases.size() <= kMostListed) return listed;
  return std::format("{}, or in {}", listed, Count(phrases.size() - kMostListed, "more way"));
}

/// "with rank 2 or 3, or with axis 1". A pair is no news beside one of its choices.
std::string ListWays(const Seen& seen) {
  const Seen simple(std::from_range, std::views::filter(seen, [](const Observation* each) {
                      return each->choices().size() == 1;
                    }));
  const auto share_a_name = [](const Observation* a, const Observation* b) {
    return a->choices()[0].name() == b->choices()[0].name();
  };
  const auto value = [](const Observation* each) { return each->choices()[0].value(); };
  std::vector<std::string> phrases;
  for (const auto alike : std::views::chunk_by(simple, share_a_name)) {
    phrases.push_back(With(alike.front()->choices()[0].name(),
                           JoinValues({std::from_range, std::views::transform(alike, value)})));
  }
  for (const Observation* each : seen) {
    const auto is_part = [&](const Observation* one) { return each->Has(one->choices()[0]); };
    if (std::ranges::none_of(simple, is_part)) phrases.push_back(WithChoices(*each));
  }
  return ListAlternatives(phrases);
}

std::string TraitOf(const Observation& seen, std::string_view name) {
  const auto trait = std::ranges::find(seen.one->traits(), name, &v1::Trait::name);
  return trait == seen.one->traits().end() ? "" : trait->value();
}

/// Those of the best outcome.
Seen BestOf(Seen seen) {
  const auto rank = [](const Observation* each) {
    return std::pair(Severity(each->verdict()), IsUnchecked(*each->result));
  };
  if (seen.empty()) return seen;
  const auto best = rank(std::ranges::min(seen, {}, rank));
  std::erase_if(seen, [&](const Observation* each) { return rank(each) != best; });
  return seen;
}

class Wording {
 public:
  Wording(const FaultGroup& group, Observations all, v1::Limit& limit)
      : group_(group),
        all_(all),
        limit_(limit),
        root_(*group.roots.front()),
        fault_(PhraseOf(*root_.result, root_.verdict())) {}

  std::string Text() {
    if (root_.IsNodeTest()) return OfNodeTests();
    if (root_.IsPlain()) return OfPlainCase();
    return root_.choices().size() == 1 ? OfOneChoice() : OfTwoChoices();
  }

 private:
  /// The judged ones outside the group that `matches` takes.
  Seen Others(const std::function<bool(const Observation&)>& matches) const {
    Seen others;
    for (const Observation& each : all_) {
      if (IsJudged(each.verdict()) && !std::ranges::contains(group_.members, &each) &&
          matches(each))
        others.push_back(&each);
    }
    return others;
  }

  /// Notes the first row of the matrix among them, and says how they fared.
  std::string OtherSide(const Seen& others) {
    const auto row = std::ranges::find(others, false, &Observation::is_probe);
    if (row != others.end()) limit_.set_other_side((*row)->one->id());
    const std::string phrase = PhraseOf(*others.front()->result, root_.verdict());
    return phrase == fault_ ? phrase + " in another way" : phrase;
  }

  std::string OfNodeTests() const {
    const auto name = [](const Observation* each) { return each->one->survey().node_test(); };
    return std::format("{} in ONNX's {}", fault_,
                       JoinFirst(std::views::transform(group_.roots, name), kMostListed));
  }

  std::string OfPlainCase() {
    const auto rows = static_cast<size_t>(std::ranges::count(all_, false, &Observation::is_probe));
    const auto affected = static_cast<size_t>(limit_.cases_size());
    if (rows == 1) return fault_ + " in its only case";
    if (affected == rows)
      return fault_ + (rows == 2 ? " in both cases" : std::format(" in all {} cases", rows));
    std::string text = std::format("{} in {} of {} cases", fault_, affected, rows);
    const Seen better = BestOf(Others([&](const Observation& each) {
      return !each.is_probe && Works(each.verdict()) &&
             Severity(each.verdict()) < Severity(root_.verdict());
    }));
    if (better.empty()) return text;
    return std::format("{}; {} {}", text, OtherSide(better), ListWays(better));
  }

  /// Three or more neighbouring sizes become a range: "up to 13", "14 to 65".
  static std::string ListValues(const std::vector<Setting>& settings, const Seen& chosen,
                                bool are_sizes) {
    const auto is_chosen = [&](const Setting& each) {
      return std::ranges::contains(chosen, each.seen);
    };
    const auto are_a_range = [&](const Setting& a, const Setting& b) {
      return are_sizes && is_chosen(a) && is_chosen(b);
    };
    std::vector<std::string> values;
    for (const auto run : std::views::chunk_by(settings, are_a_range)) {
      if (!is_chosen(run.front())) continue;
      if (run.size() < 3) {
        values.append_range(std::views::transform(run, &Setting::value));
        continue;
      }
      const bool is_all_below = run.front().value == "1" && run.size() == chosen.size();
      values.push_back(
          std::format("{} to {}", is_all_below ? "up" : run.front().value, run.back().value));
    }
    return JoinValues(std::move(values));
  }

  /// Whether just the negative axes fail, and each works when it is counted from the front.
  bool IsAboutSign(const std::vector<Setting>& settings) const {
    int64_t rank = 0;
    if (root_.choices()[0].name() != "axis" ||
        !absl::SimpleAtoi(TraitOf(root_, "input 0 rank"), &rank))
      return false;
    const auto is_negative_and_better = [&](const Setting& each) {
      return each.value.starts_with('-') && Works(each.seen->verdict()) &&
             Severity(each.seen->verdict()) < Severity(root_.verdict());
    };
    if (std::ranges::any_of(settings, is_negative_and_better)) return false;
    return std::ranges::all_of(group_.roots, [&](const Observation* root) {
      const int64_t axis = std::stoll(root->choices()[0].value());
      const auto twin = std::ranges::find(settings, std::to_string(axis + rank), &Setting::value);
      return axis < 0 && twin != settings.end() &&
             Severity(twin->seen->verdict()) < Severity(root->verdict());
    });
  }

  /// A value that needs a later opset may have failed for that alone.
  std::string NoteOpsets() const {
    if (std::ranges::contains(root_.choices(), "opset", &v1::Choice::name)) return "";
    std::map<std::string, std::vector<std::string>> values_by_opset;
    for (const Observation* root : group_.roots)
      values_by_opset[TraitOf(*root, "opset")].push_back(root->choices().rbegin()->value());
    const bool is_shared = values_by_opset.size() == 1;
    values_by_opset.erase(TraitOf(all_.front(), "opset"));
    std::vector<std::string> notes;
    notes.reserve(values_by_opset.size());
    for (const auto& [opset, values] : values_by_opset) {
      notes.push_back(
          std::format("{} needs opset {}", is_shared ? "which" : JoinValues(values), opset));
    }
    return notes.empty() ? "" : std::format(" ({})", Join(notes, "; "));
  }

  std::string OfOneChoice() {
    const v1::Choice& choice = root_.choices()[0];
    const std::vector<Setting> settings = ListSettings(all_, choice);
    const std::string values = ListValues(settings, group_.roots, choice.is_size());
    std::string text =
        IsAboutSign(settings)
            ? std::format("{} with a negative {} ({})", fault_, choice.name(), values)
            : std::format("{} {}", fault_, With(choice.name(), values));
    text += NoteOpsets();
    text += ListExceptions(choice.name());
    const Seen others = BestOf(Others([&](const Observation& each) {
      return std::ranges::contains(settings, &each, &Setting::seen);
    }));
    if (others.empty()) return text + "; no other value could be judged";
    return std::format("{}; {} {}", text, OtherSide(others),
                       With(choice.name(), ListValues(settings, others, choice.is_size())));
  }

  /// The pairs that have one of the failing values, and yet fare better.
  std::string ListExceptions(const std::string& name) const {
    const Seen exceptions = Others([&](const Observation& each) {
      const auto has_value = [&](const Observation* root) { return each.Has(root->choices()[0]); };
      return Works(each.verdict()) && Severity(each.verdict()) < Severity(root_.verdict()) &&
             std::ranges::any_of(group_.roots, has_value);
    });
    std::vector<std::string> phrases;
    for (const Observation* each : exceptions) {
      const v1::Choice& other = each->choices()[each->choices()[0].name() == name ? 1 : 0];
      const auto has_it = [&](const Observation* exception) { return exception->Has(other); };
      const bool is_for_all = std::ranges::count_if(exceptions, has_it) == std::ssize(group_.roots);
      const std::string phrase =
          is_for_all ? With(other.name(), other.value()) : WithChoices(*each);
      if (!std::ranges::contains(phrases, phrase)) phrases.push_back(phrase);
    }
    return phrases.empty() ? "" : std::format(" (but not {})", ListAlternatives(phrases));
  }

  std::string OfTwoChoices() {
    const auto& [first, second] = std::tie(root_.choices()[0], root_.choices()[1]);
    const auto last_value = [](const Observation* each) { return each->choices()[1].value(); };
    std::string text = std::format(
        "{} {} and {} together", fault_, With(first.name(), first.value()),
        With(second.name(),
             JoinValues({std::from_range, std::views::transform(group_.roots, last_value)})));
    text += NoteOpsets();
    const Seen alone = Others([&](const Observation& each) {
      const auto has_it = [&](const Observation* root) { return root->Has(each.choices()[0]); };
      return each.choices().size() == 1 && std::ranges::any_of(group_.roots, has_it);
    });
    const Seen best = BestOf(alone);
    if (best.empty()) return text;
    if (best.size() == group_.roots.size() + 1)
      return std::format("{}; {} with each alone", text, OtherSide(best));
    return std::format("{}; {} {} alone", text, OtherSide(best), WithChoices(*best.front()));
  }

  const FaultGroup& group_;
  const Observations all_;
  v1::Limit& limit_;
  const Observation& root_;
  const std::string fault_;
};

}  // namespace

void WordLimit(const FaultGroup& group, Observations all, v1::Limit& limit) {
  limit.set_text(Wording(group, all, limit).Text());
}

}  // namespace opgrid
