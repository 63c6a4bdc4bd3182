// A failure costs more than a pass: it is confirmed in a fresh process, and a crash takes the
// adapter with it. So each stage tries small candidates first, and ends at its first failure.

#include "coordinator/followups/shrinking.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

namespace opgrid {
namespace {

/// A window covers two neighbouring stretches of the run order.
constexpr size_t kStretches = 8;
/// With no more than these, taking nodes out one by one is quicker than bisecting.
constexpr size_t kFew = 4;
/// Up to this many lengths are tried one after another, which costs only one failure.
constexpr size_t kMostInARow = 24;
/// How many of its neighbours a named node is tried with.
constexpr size_t kMostAroundAHint = 15;

using Lengths = std::vector<size_t>;

/// 0, 1, 3, 7 and so on, below `end`.
Lengths Doubling(size_t end) {
  Lengths lengths;
  for (size_t length = 0; length < end; length = 2 * length + 1) lengths.push_back(length);
  return lengths;
}

/// All of [begin, end), or if those are many, three that divide it evenly.
Lengths Ladder(size_t begin, size_t end) {
  // A long candidate is slow to compile even if it passes.
  const size_t most_in_a_row = end > 2 * kMostInARow ? 3 : kMostInARow;
  if (end - begin <= most_in_a_row) return {std::from_range, std::views::iota(begin, end)};
  const size_t quarter = (end - begin) / 4;
  return {begin + quarter, begin + (2 * quarter), begin + (3 * quarter)};
}

class Shrinker {
 public:
  Shrinker(const v1::Outline& outline, const Prober& probe)
      : outline_(outline), probe_(probe), readers_(outline.nodes_size()) {
    for (uint32_t position = 0; position < readers_.size(); ++position) {
      for (const uint32_t source : At(position).sources()) readers_[source].push_back(position);
    }
  }

  Eventually<std::optional<Candidate>> Run(const Hints& hints) {
    Positions all;
    for (uint32_t position = 0; position < readers_.size(); ++position) {
      if (!IsAttached(position)) all.push_back(position);
    }
    for (const uint32_t named : hints.named) {
      if (!failing_) TRY(TryAround(named, all));
    }
    size_t passing = 0;
    for (const Form form : {Form::kPlain, Form::kAsWritten}) {
      if (failing_) break;
      form_ = form;
      passing = TRY(TryWindows(hints.wrong ? Ancestry(*hints.wrong) : all));
    }
    if (!failing_ && !TRY(Adopt({Complete(all)}))) return std::nullopt;
    TRY(Bisect(passing));
    while (true) {
      const Candidate before = *failing_;
      TRY(Simplify());
      TRY(RemoveSingly());
      if (*failing_ == before) return failing_;
    }
  }

 private:
  enum class Form {
    kPlain,      ///< As cases are: with fixed shapes, and constants in place of folded nodes.
    kAsWritten,  ///< With the model's open sizes, and with the attached nodes.
  };

  const v1::OutlineNode& At(uint32_t position) const {
    return outline_.nodes(static_cast<int>(position));
  }

  /// Until the last stage, constants and shape arithmetic come and go with the nodes they feed.
  bool IsAttached(uint32_t position) const {
    return At(position).constant() && !readers_[position].empty();
  }

  /// The nodes, and all that they descend from through nodes that `admits`.
  Positions Upstream(Positions nodes, const auto& admits) const {
    std::set<uint32_t> found(nodes.begin(), nodes.end());
    while (!nodes.empty()) {
      const uint32_t position = nodes.back();
      nodes.pop_back();
      for (const uint32_t source : At(position).sources()) {
        if (admits(source) && found.insert(source).second) nodes.push_back(source);
      }
    }
    return {found.begin(), found.end()};
  }

  Candidate Complete(Positions nodes) const {
    const bool as_written = form_ == Form::kAsWritten;
    const auto comes_along = [&](uint32_t source) { return as_written && IsAttached(source); };
    return {Upstream(std::move(nodes), comes_along), as_written && outline_.dynamic()};
  }

  Positions Ancestry(uint32_t last) const {
    Positions nodes = Upstream({last}, [](uint32_t /*source*/) { return true; });
    std::erase_if(nodes, [&](uint32_t each) { return each != last && IsAttached(each); });
    return nodes;
  }

  /// By their distance from `centre`, whichever way the edges point. Strangers come last.
  Positions NearestFirst(const Positions& nodes, const Positions& centre) const {
    std::set<uint32_t> left(nodes.begin(), nodes.end());
    std::set<uint32_t> crossed;
    Positions queue = centre;
    Positions sorted;
    for (size_t next = 0; next < queue.size(); ++next) {
      Positions neighbours(std::from_range, At(queue[next]).sources());
      neighbours.append_range(readers_[queue[next]]);
      for (const uint32_t neighbour : neighbours) {
        if (left.erase(neighbour) > 0) {
          sorted.push_back(neighbour);
          queue.push_back(neighbour);
        } else if (IsAttached(neighbour) && !At(neighbour).sources().empty() &&
                   crossed.insert(neighbour).second) {
          queue.push_back(neighbour);
        }
      }
    }
    sorted.append_range(left | std::views::reverse);
    return sorted;
  }

  /// Moves on to the first candidate that fails.
  Eventually<std::optional<size_t>> Adopt(const std::vector<Candidate>& candidates) {
    const std::optional<size_t> found = TRY(probe_(candidates));
    if (found) failing_ = candidates[*found];
    return found;
  }

  /// Tries `kept` with that many of `rest`, for each length in turn.
  Eventually<std::optional<size_t>> Grow(const Positions& kept, const Positions& rest,
                                         const Lengths& lengths) {
    std::vector<Candidate> candidates;
    for (const size_t length : lengths) {
      Positions nodes = kept;
      nodes.append_range(rest | std::views::take(length));
      candidates.push_back(Complete(std::move(nodes)));
    }
    return Adopt(candidates);
  }

  /// A tool stops at the node that it names, so only earlier ones can matter.
  Eventually<> TryAround(uint32_t named, const Positions& all) {
    const Positions nearest =
        NearestFirst({all.begin(), std::ranges::lower_bound(all, named)}, {named});
    TRY(Grow({named}, nearest, Doubling(std::min(nearest.size(), kMostAroundAHint) + 1)));
    return {};
  }

  /// Most faults lie in a few nodes that run one soon after another. Gives how many of the failing
  /// window's first nodes were seen to pass.
  Eventually<size_t> TryWindows(Positions nodes) {
    size_t passing = 0;
    while (nodes.size() > (failing_ ? kMostInARow : 2)) {
      const size_t stretches = std::min(kStretches, nodes.size());
      const auto start = [&](size_t stretch) {
        return nodes.begin() + static_cast<ptrdiff_t>(nodes.size() * stretch / stretches);
      };
      std::vector<Candidate> windows;
      for (size_t first = 0; first + 1 < stretches; ++first) {
        windows.push_back(Complete({start(first), start(first + 2)}));
      }
      const std::optional<size_t> found = TRY(Adopt(windows));
      if (!found) break;
      passing = *found == 0 ? 0 : start(*found + 1) - start(*found);
      nodes = Positions(start(*found), start(*found + 2));
    }
    return passing;
  }

  /// The last node of the shortest failing prefix is needed. Its neighbours are tried next.
  Eventually<> Bisect(size_t passing) {
    Positions kept;
    Positions rest = failing_->nodes;
    std::erase_if(rest, [this](uint32_t each) { return IsAttached(each); });
    // Besides `kept`, it takes from `least` nodes of `rest` to all of them, which is known to fail.
    size_t least = passing + 1;
    const auto narrow = [&](const Lengths& lengths) -> Eventually<> {
      const size_t passed = TRY(Grow(kept, rest, lengths)).value_or(lengths.size());
      if (passed > 0) least = lengths[passed - 1] + 1;
      if (passed < lengths.size()) rest.resize(lengths[passed]);
      return {};
    };
    while (rest.size() > kFew) {
      const size_t before = rest.size();
      if (kept.size() > 1 || (!kept.empty() && before > kMostInARow)) TRY(narrow(Doubling(before)));
      // With both ends found, most of what lies between is needed.
      if (kept.size() > 1 && rest.size() == before && before <= kMostInARow) break;
      while (least < rest.size() && rest.size() > kFew) TRY(narrow(Ladder(least, rest.size())));
      if (rest.size() <= kFew) break;
      kept.push_back(rest.back());
      rest.pop_back();
      rest = NearestFirst(rest, kept);
      least = 0;
    }
    return {};
  }

  /// Fixes the shapes, folds all that can be, or makes initializers of Constant nodes.
  Eventually<> Simplify() {
    const auto without = [this](const auto& goes) {
      Candidate fewer = *failing_;
      std::erase_if(fewer.nodes, [&](uint32_t each) { return goes(At(each)); });
      return fewer;
    };
    std::vector<Candidate> simpler;
    do {
      const Candidate folded = without([](const auto& node) { return node.constant(); });
      simpler = {{folded.nodes, false},
                 {failing_->nodes, false},
                 folded,
                 without([](const auto& node) { return node.op() == "Constant"; })};
      std::erase_if(simpler, [this](const Candidate& each) {
        return each.nodes.empty() || each == *failing_;
      });
    } while (TRY(Adopt(simpler)));
    return {};
  }

  /// Without the node, and first also without the constants that only it needed.
  std::vector<Candidate> Removals(uint32_t node) const {
    Candidate alone = *failing_;
    std::erase(alone.nodes, node);
    std::set<uint32_t> gone = {node};
    for (const uint32_t each : alone.nodes | std::views::reverse) {
      const auto is_gone = [&](uint32_t reader) { return gone.contains(reader); };
      const auto stays = [&](uint32_t reader) {
        return !is_gone(reader) && std::ranges::binary_search(alone.nodes, reader);
      };
      if (At(each).constant() && std::ranges::any_of(readers_[each], is_gone) &&
          std::ranges::none_of(readers_[each], stays)) {
        gone.insert(each);
      }
    }
    Candidate tidy = alone;
    std::erase_if(tidy.nodes, [&](uint32_t each) { return gone.contains(each); });
    std::vector<Candidate> removals;
    if (tidy != alone && !tidy.nodes.empty()) removals.push_back(std::move(tidy));
    if (!alone.nodes.empty()) removals.push_back(std::move(alone));
    return removals;
  }

  /// One pass, from the last node to the first.
  Eventually<> RemoveSingly() {
    for (Positions untried = failing_->nodes; !untried.empty();) {
      std::vector<Candidate> candidates;
      Positions removed;
      for (const uint32_t node : untried | std::views::reverse | std::views::take(kMostInARow)) {
        candidates.append_range(Removals(node));
        removed.resize(candidates.size(), node);
      }
      if (candidates.empty()) break;
      const uint32_t last = removed[TRY(Adopt(candidates)).value_or(removed.size() - 1)];
      std::erase_if(untried, [&](uint32_t each) {
        return each >= last || !std::ranges::binary_search(failing_->nodes, each);
      });
    }
    return {};
  }

  const v1::Outline& outline_;
  const Prober& probe_;
  std::vector<Positions> readers_;
  Form form_ = Form::kAsWritten;
  /// The smallest so far.
  std::optional<Candidate> failing_;
};

}  // namespace

Eventually<std::optional<Candidate>> Shrink(const v1::Outline& outline, const Hints& hints,
                                            const Prober& probe) {
  if (outline.nodes().empty()) return std::nullopt;
  return Shrinker(outline, probe).Run(hints);
}

}  // namespace opgrid
