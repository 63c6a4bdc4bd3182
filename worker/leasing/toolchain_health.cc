#include "worker/leasing/toolchain_health.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "shared/base/digest.h"
#include "shared/base/text.h"

namespace opgrid {

/// The build generates it.
const char* JudgingDigest();

namespace {

constexpr std::chrono::minutes kRetryUnfitAfter{1};

}  // namespace

ToolchainHealth::ToolchainHealth(JudgeContext context, Signal& offers_changed)
    : context_(std::move(context)), offers_changed_(offers_changed) {
  offer_.set_toolchain(context_.toolchain.id().Text());
  *offer_.mutable_abilities() = context_.toolchain.Abilities();
}

void ToolchainHealth::Review(Clock::time_point now, bool trust, const std::stop_token& stop) {
  const Paths ingredients = Ingredients();
  const auto before = Stamp(ingredients);
  std::string software = BoardSoftware();
  std::string fingerprint = FingerprintOf(ingredients, software);
  const bool lacks_boards = LacksBoards();
  const bool boards_are_back = std::exchange(lacked_boards_, lacks_boards) && !lacks_boards;
  {
    const std::scoped_lock lock(mutex_);
    if (offer_.fingerprint() == fingerprint && !lacks_boards) return;
    if (offer_.has_fault() && now - unfit_since_ < kRetryUnfitAfter && !boards_are_back) return;
    if (offer_.has_fingerprint()) offer_.clear_state();
  }

  auto judge = std::make_unique<BatchJudge>(context_);
  if (!trust) {
    if (const Expected<> fit = judge->CheckControl(stop); !fit) {
      lacked_boards_ = LacksBoards();
      if (!stop.stop_requested()) MarkUnfit(fit.error().message, now);
      return;
    }
  }
  Paths after = Ingredients();
  for (const auto& [path, stamp] : Stamp(after)) {
    const bool is_unchanged = before.contains(path) && before.at(path) == stamp;
    if (is_unchanged || is_directory(path)) continue;
    written_by_tool_.insert(path);
    after.erase(path);
  }
  // The first control is what makes the boards tell their software.
  if (after != ingredients || context_.boards != nullptr) {
    software = BoardSoftware();
    fingerprint = FingerprintOf(after, software);
  }

  const std::scoped_lock lock(mutex_);
  stamps_ = Stamp(after);
  software_ = std::move(software);
  offer_.set_fingerprint(fingerprint);
  checked_ = std::move(judge);
  spdlog::info("{} is ready, with fingerprint {:.12}", offer_.toolchain(), fingerprint);
  offers_changed_.Notify();
}

bool ToolchainHealth::Vouch(const std::string& fingerprint) {
  const std::scoped_lock lock(mutex_);
  const auto now = Stamp({std::from_range, std::views::keys(stamps_)});
  const auto changed = std::ranges::mismatch(now, stamps_).in1;
  if (changed == now.end() && BoardSoftware() == software_) {
    return offer_.has_fault() || offer_.fingerprint() == fingerprint;
  }
  if (offer_.has_fingerprint()) {
    spdlog::warn(
        "{} has changed: {}", offer_.toolchain(),
        changed == now.end() ? "its boards' software" : Printable(changed->first.native()));
    offer_.clear_state();
    offers_changed_.Notify();
  }
  return false;
}

void ToolchainHealth::MarkUnfit(const std::string& fault, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  if (offer_.fault() != fault) spdlog::error("{}", Printable(fault));
  offer_.set_fault(ValidUtf8(fault));
  unfit_since_ = now;
  offers_changed_.Notify();
}

v1::Offer ToolchainHealth::Offer() {
  const std::scoped_lock lock(mutex_);
  return offer_;
}

std::unique_ptr<BatchJudge> ToolchainHealth::TakeJudge() {
  const std::scoped_lock lock(mutex_);
  return checked_ ? std::move(checked_) : std::make_unique<BatchJudge>(context_);
}

Paths ToolchainHealth::Ingredients() const {
  Paths ingredients = ListIngredients(context_.toolchain);
  for (const auto& path : written_by_tool_) ingredients.erase(path);
  return ingredients;
}

std::string ToolchainHealth::BoardSoftware() const {
  return context_.boards == nullptr ? "" : context_.boards->Software(context_.toolchain);
}

bool ToolchainHealth::LacksBoards() const {
  return context_.boards != nullptr && !context_.boards->Serves(context_.toolchain);
}

std::string ToolchainHealth::FingerprintOf(const Paths& ingredients,
                                           const std::string& software) const {
  return Hasher()
      .Add(JudgingDigest())
      .Add(Fingerprint(context_.toolchain, ingredients))
      .Add(software)
      .Finish();
}

}  // namespace opgrid
