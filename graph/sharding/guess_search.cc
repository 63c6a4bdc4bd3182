#include "graph/sharding/guess_search.h"

#include <tuple>

namespace opgrid {
namespace {

constexpr int kMostRehearsals = 80;

/// Changes one thing at a time, and keeps each change that gets the walk further.
class GuessSearch {
 public:
  GuessSearch(const Inputs& inputs, Walker& walker, Guess first, const WalkSummary& summary)
      : inputs_(inputs), walker_(walker), best_(std::move(first)), score_(ScoreOf(summary)) {}

  /// Nothing if the first guess stays the best.
  std::optional<Guess> Run() && {
    if (inputs_.Generates(ElementType::Kind::kInteger) ||
        inputs_.Generates(ElementType::Kind::kBool)) {
      using enum Guess::Integers;
      for (const Guess::Integers style : {kZeroOrOne, kOne, kZero}) {
        if (score_.refused) Try([&](Guess& guess) { guess.integers = style; });
      }
    }
    for (const auto& open : inputs_.OpenDimensions()) {
      for (const int64_t size : Ladder(open.first)) {
        if (!score_.refused) break;
        Try([&](Guess& guess) {
          for (const std::string& key : open.second) guess.sizes[key] = size;
        });
      }
    }
    if ((score_.refused || score_.nans > 0) && inputs_.Generates(ElementType::Kind::kFloat)) {
      rehearsals_left_ = 1;
      Try([](Guess& guess) { guess.positive_floats = true; });
    }
    return improved_ ? std::optional(best_) : std::nullopt;
  }

 private:
  /// Lower is better.
  struct Score {
    bool refused;
    size_t lost;
    size_t nans;

    auto operator<=>(const Score&) const = default;
  };

  static Score ScoreOf(const WalkSummary& summary) {
    return {summary.refused > 0, summary.lost, summary.nans};
  }

  void Try(const auto& change) {
    Guess guess = best_;
    change(guess);
    if (guess == best_ || rehearsals_left_-- <= 0) return;
    const Expected<std::vector<Value>> values = inputs_.Make(guess);
    if (!values) return;
    Score score = ScoreOf(walker_.Rehearse(*values));
    // Smaller inputs have fewer NaNs without being better.
    const bool resized = guess.sizes != best_.sizes;
    if (resized ? std::tie(score.refused, score.lost) >= std::tie(score_.refused, score_.lost)
                : score >= score_) {
      return;
    }
    best_ = std::move(guess);
    score_ = score;
    improved_ = true;
  }

  const Inputs& inputs_;
  Walker& walker_;
  Guess best_;
  Score score_;
  bool improved_ = false;
  int rehearsals_left_ = kMostRehearsals;
};

}  // namespace

std::optional<Guess> ImproveGuess(const Inputs& inputs, Walker& walker, Guess first,
                                  const WalkSummary& summary) {
  return GuessSearch(inputs, walker, std::move(first), summary).Run();
}

}  // namespace opgrid
