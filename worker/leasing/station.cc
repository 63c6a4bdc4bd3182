#include "worker/leasing/station.h"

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

Station::Station(Bench bench, Signal& offers_changed)
    : bench_(std::move(bench)), offers_changed_(offers_changed) {
  offer_.set_toolchain(bench_.toolchain.id().Text());
  *offer_.mutable_abilities() = bench_.toolchain.Abilities();
}

void Station::Review(Clock::time_point now, bool trust, const std::stop_token& stop) {
  const Paths ingredients = Ingredients();
  const auto before = Stamp(ingredients);
  std::string fingerprint = FingerprintOf(ingredients);
  {
    const std::scoped_lock lock(mutex_);
    if (offer_.fingerprint() == fingerprint) return;
    if (offer_.has_fault() && now - unfit_since_ < kRetryUnfitAfter) return;
    if (offer_.has_fingerprint()) offer_.clear_state();
  }

  auto examiner = std::make_unique<Examiner>(bench_);
  if (!trust) {
    if (const Expected<> fit = examiner->CheckControl(stop); !fit) {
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
  if (after != ingredients) fingerprint = FingerprintOf(after);

  const std::scoped_lock lock(mutex_);
  stamps_ = Stamp(after);
  offer_.set_fingerprint(fingerprint);
  checked_ = std::move(examiner);
  spdlog::info("{} is ready, with fingerprint {:.12}", offer_.toolchain(), fingerprint);
  offers_changed_.Notify();
}

bool Station::Vouch(const std::string& fingerprint) {
  const std::scoped_lock lock(mutex_);
  const auto now = Stamp({std::from_range, std::views::keys(stamps_)});
  const auto changed = std::ranges::mismatch(now, stamps_).in1;
  if (changed == now.end()) return offer_.has_fault() || offer_.fingerprint() == fingerprint;
  if (offer_.has_fingerprint()) {
    spdlog::warn("{} has changed: {}", offer_.toolchain(), Printable(changed->first.native()));
    offer_.clear_state();
    offers_changed_.Notify();
  }
  return false;
}

void Station::MarkUnfit(const std::string& fault, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  if (offer_.fault() != fault) spdlog::error("{}", Printable(fault));
  offer_.set_fault(ValidUtf8(fault));
  unfit_since_ = now;
  offers_changed_.Notify();
}

v1::Offer Station::Offer() {
  const std::scoped_lock lock(mutex_);
  return offer_;
}

std::unique_ptr<Examiner> Station::TakeExaminer() {
  const std::scoped_lock lock(mutex_);
  return checked_ ? std::move(checked_) : std::make_unique<Examiner>(bench_);
}

Paths Station::Ingredients() const {
  Paths ingredients = ListIngredients(bench_.toolchain);
  for (const auto& path : written_by_tool_) ingredients.erase(path);
  return ingredients;
}

std::string Station::FingerprintOf(const Paths& ingredients) const {
  return Hasher().Add(JudgingDigest()).Add(Fingerprint(bench_.toolchain, ingredients)).Finish();
}

}  // namespace opgrid
