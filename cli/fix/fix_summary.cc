#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "cli/fix/fix_report.h"
#include "report/analysis/cells.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/samples.h"
#include "shared/results/verdict.h"
#include "shared/toolchains/tunable.h"

namespace opgrid {
namespace {

constexpr size_t kFixNodesShown = 4;
constexpr size_t kLongestFixMessage = 300;

using Strings = google::protobuf::RepeatedPtrField<std::string>;

/// "Pad, MaxPool", or "14 GRU".
std::string DescribeOps(const Strings& ops) {
  if (ops.empty()) return "the whole model";
  if (ops.size() > 1 && std::ranges::count(ops, ops[0]) == ops.size()) {
    return std::format("{} {}", ops.size(), ops[0]);
  }
  return Shorten(Join(ops), 100);
}

std::string DescribeOptions(const ToolOptions& options) {
  if (options.size() == 1 && options[0].has_tensors())
    return std::format(", {} of them in 16 bits", options[0].tensors().words_size());
  return options.empty() ? "" : ", with " + ToolOptionsJson(options);
}

class FixSummary {
 public:
  FixSummary(const FixOutcome& outcome, const Terminal& terminal)
      : outcome_(outcome), fix_(outcome.fix), terminal_(terminal) {}

  std::string Render() && {
    if (fix_.has_before()) {
      Line("", std::format("{} on {}, as submitted: {}", fix_.model(), fix_.toolchain(),
                           Describe(fix_.before())));
    }
    if (!fix_.changes().empty()) Heading("Changed");
    for (const v1::Change& change : fix_.changes()) AddChange(change);
    if (!fix_.remaining().empty())
      Heading(outcome_.bundle.empty() ? "Remains" : "Why no rewrite is enough");
    for (const auto& [text, remainder] : MergeRemainders()) AddRemainder(remainder);
    if (outcome_.wants_bundle && !fix_.bundle().parts().empty()) AddBundle();
    if (!text_.empty()) text_ += "\n";
    AddNotes();
    AddConclusion();
    return std::move(text_);
  }

 private:
  static std::string Describe(const v1::Result& result) {
    std::string verdict = MarkedVerdict(result);
    if (result.due_to() != v1::DUE_TO_UNSPECIFIED)
      verdict += ", due to " + WordFor(result.due_to());
    if (result.message().empty()) return verdict;
    return std::format("{}: {}", verdict, Shorten(result.message(), kLongestFixMessage));
  }

  void Line(std::string_view label, std::string_view text) {
    text_ += Wrap(label, Printable(text), terminal_.width);
  }

  void Heading(std::string_view title) {
    text_ += std::format("\n{}\n", terminal_.Paint(title, Tone::kHeading));
  }

  void AddNodes(const Strings& nodes) {
    std::vector<std::string> named(nodes.begin(), nodes.end());
    std::erase(named, "");
    if (named.empty()) return;
    const size_t shown = std::min(named.size(), kFixNodesShown);
    const size_t more = nodes.size() - shown;
    Line("    nodes  ", Join(named | std::views::take(shown)) +
                            (more == 0 ? "" : std::format(" and {} more", more)));
  }

  void AddChange(const v1::Change& change) {
    Line("  ", change.ops().empty() ? std::format("{} ({})", change.description(), change.rewrite())
                                    : std::format("{}: {} ({})", DescribeOps(change.ops()),
                                                  change.description(), change.rewrite()));
    AddNodes(change.nodes());
    const v1::Result& cause = change.cause();
    const Strings& culprit = cause.culprit().ops();
    const bool is_warning = cause.verdict() == v1::VERDICT_PASS && !cause.warnings().empty();
    Line("    for    ", (culprit.empty() || cause.due_to() == v1::DUE_TO_PRECISION
                             ? ""
                             : Join(culprit) + " together: ") +
                            (is_warning ? cause.warnings(0) : Describe(cause)));
    for (const std::string& restriction : change.narrowings()) Line("    limit  ", restriction);
  }

  /// Cases that would read the same are shown once.
  std::map<std::string, v1::Remainder> MergeRemainders() const {
    std::map<std::string, v1::Remainder> merged;
    for (const v1::Remainder& remainder : fix_.remaining()) {
      const std::string key = (remainder.ops().empty() ? "" : remainder.ops(0)) +
                              Describe(remainder.result()) + Join(remainder.attempts());
      const auto [entry, is_new] = merged.emplace(key, remainder);
      if (is_new) continue;
      entry->second.mutable_ops()->MergeFrom(remainder.ops());
      entry->second.mutable_nodes()->MergeFrom(remainder.nodes());
    }
    return merged;
  }

  void AddRemainder(const v1::Remainder& remainder) {
    Line("  ", std::format("{}: {}", DescribeOps(remainder.ops()), Describe(remainder.result())));
    AddNodes(remainder.nodes());
    if (const std::string& note = remainder.result().reduction_note(); !note.empty()) {
      Line("    note   ", "it was not reduced to the end: " + note);
    }
    // Each is "rewrite: outcome". Those with one outcome share a line.
    std::map<std::string_view, std::vector<std::string_view>> rewrites_by_outcome;
    for (const std::string_view attempt : remainder.attempts()) {
      const size_t colon = std::min(attempt.find(':'), attempt.size());
      rewrites_by_outcome[attempt.substr(colon)].push_back(attempt.substr(0, colon));
    }
    for (const auto& [outcome, rewrites] : rewrites_by_outcome)
      Line("    tried  ", Join(rewrites) + std::string(outcome));
    if (remainder.attempts().empty()) Line("    tried  ", "no rewrite");
  }

  void AddBundle() {
    const v1::Bundle& bundle = fix_.bundle();
    Heading("Bundle");
    for (const auto& [index, part] : std::views::enumerate(bundle.parts())) {
      Line(std::format("  part {}  ", index + 1),
           std::format("{} on {}{}", Count(part.nodes(), "node"),
                       part.compiled() ? fix_.toolchain() : "the CPU",
                       DescribeOptions(part.options())));
      for (const std::string& warning : part.result().warnings()) Line("  warning ", warning);
      if (part.has_on_board()) Line("  board   ", Describe(part.on_board()));
    }
    for (const v1::Change& change : bundle.changes()) AddChange(change);
    for (const std::string& restriction : bundle.narrowings()) Line("  limit   ", restriction);
    Line("  share   ", DescribeShare());
    if (!outcome_.bundle_result) return;
    const std::optional<double> error = RelativeErrorOf(*outcome_.bundle_result);
    Line("  run.py  ", Describe(*outcome_.bundle_result) +
                           (error ? std::format(", with an error of {:.2g}%", 100 * *error) : ""));
    if (outcome_.bundle_result->has_samples())
      Line("  samples ", DescribeSamples(*outcome_.bundle_result));
  }

  std::string DescribeShare() const {
    // Rounded down, so that 100% means all.
    const double widened = fix_.bundle().widened_share();
    return std::format("{:g}% of the arithmetic is on {}{}",
                       std::floor(1000 * fix_.bundle().accelerated_share()) / 10, fix_.toolchain(),
                       widened == 0 ? ""
                                    : std::format(", and {} of all is in 16 bits, which is slower",
                                                  FormatShare(widened)));
  }

  void AddNotes() {
    if (!outcome_.wants_bundle && fix_.bundle().accelerated_share() >= 0.01) {
      Line("note: ", std::format("only a bundle would work, in which {}; --bundle DIR writes it",
                                 DescribeShare()));
    }
    for (const v1::Model& model : outcome_.report.plan().models()) {
      for (const std::string& note : model.notes()) Line("note: ", note);
    }
    for (const std::string& note : fix_.notes()) Line("note: ", note);
    const v1::Result& last = fix_.after().empty() ? fix_.before() : fix_.after(0);
    if (last.verdict() == v1::VERDICT_FALLBACK && fix_.remaining().empty()) {
      Line("note: ", "some of it runs on the CPU; --no-fallback tries to change that");
    }
    if (last.has_samples() && !outcome_.bundle_result) Line("note: ", DescribeSamples(last));
    for (const std::string& warning : last.warnings()) Line("warning: ", warning);
    if (fix_.out_of_budget()) Line("note: ", "the search ran out of jobs; raise --budget");
  }

  std::string DescribeVerification() const {
    const bool only_compiled = std::ranges::any_of(fix_.after(), [](const v1::Result& result) {
      return result.evidence() <= v1::EVIDENCE_COMPILED;
    });
    const uint32_t samples = fix_.after().empty() ? 0 : fix_.after(0).samples().judged();
    const std::string same = std::format(
        "It gives the original's outputs on {}, on the reference",
        samples > 0 ? Count(samples, "sample") : Count(fix_.after_size(), "input seed"));
    if (!IsLastUnchecked(outcome_)) return std::format("{} and on {}.", same, fix_.toolchain());
    if (!only_compiled)
      return std::format("{}. On {}, only shapes were compared, so its numbers are unchecked.",
                         same, fix_.toolchain());
    return std::format("{}. {} only compiled it, so its numbers are unchecked.", same,
                       fix_.toolchain());
  }

  void AddConclusion() {
    std::vector<std::string> files;
    for (const auto& path : {outcome_.written, outcome_.bundle}) {
      if (!path.empty()) files.push_back(path);
    }
    const std::string written = Join(files, " and ");
    const auto end_with = [&](std::string_view word, Tone tone, std::string_view rest) {
      text_ += std::format("{} {}\n", terminal_.Paint(word, tone), Printable(rest));
    };
    const Tone success = IsLastUnchecked(outcome_) ? Tone::kDoubtful : Tone::kGood;
    if (outcome_.state == v1::FIX_STATE_NOT_NEEDED) {
      end_with(IsLastUnchecked(outcome_) ? "It is accepted, but its numbers are unchecked."
                                         : "Nothing to fix.",
               success,
               std::format("Wrote {}{}.", written, outcome_.bundle.empty() ? ", unchanged" : ""));
    } else if (outcome_.state == v1::FIX_STATE_FIXED) {
      if (!outcome_.written.empty() && fix_.state() == v1::FIX_STATE_FIXED)
        Line("", DescribeVerification());
      if (outcome_.written.empty() && IsLastUnchecked(outcome_))
        Line("", "Only the shapes of its outputs were compared.");
      const auto has_limits = [](const v1::Change& change) { return !change.narrowings().empty(); };
      const bool is_restricted = std::ranges::any_of(fix_.changes(), has_limits) ||
                                 std::ranges::any_of(fix_.bundle().changes(), has_limits) ||
                                 !fix_.bundle().narrowings().empty();
      end_with(is_restricted ? "Fixed, within the limits above." : "Fixed.", success,
               std::format("Wrote {}.", written));
    } else {
      std::string file = "Nothing was written.";
      if (fix_.has_rewritten()) file = "Nothing was written; --partial FILE keeps the changes.";
      if (!written.empty()) {
        file = std::format("Wrote {}{}.",
                           outcome_.bundle.empty() && fix_.state() == outcome_.state
                               ? "the changes so far to "
                               : "",
                           written);
      }
      const bool is_unknown = outcome_.state == v1::FIX_STATE_INCOMPLETE;
      end_with(is_unknown ? "Incomplete:" : "Not fixed:", is_unknown ? Tone::kDoubtful : Tone::kBad,
               std::format("{}. {}", outcome_.reason, file));
    }
    Line("", std::format("Run {}: the fix took {}.", outcome_.report.run().id(),
                         Count(fix_.jobs(), "job")));
    if (const std::string& page = outcome_.report.run().page(); !page.empty()) {
      Line("", "The model as submitted, before the fix: " + page);
    }
  }

  const FixOutcome& outcome_;
  const v1::Fix& fix_;
  const Terminal& terminal_;
  std::string text_;
};

}  // namespace

std::string RenderFixSummary(const FixOutcome& outcome, const Terminal& terminal) {
  return FixSummary(outcome, terminal).Render();
}

bool IsLastUnchecked(const FixOutcome& outcome) {
  if (outcome.written.empty() && outcome.bundle_result) return IsUnchecked(*outcome.bundle_result);
  const v1::Fix& fix = outcome.fix;
  return fix.after().empty() ? IsUnchecked(fix.before())
                             : std::ranges::any_of(fix.after(), IsUnchecked);
}

}  // namespace opgrid
