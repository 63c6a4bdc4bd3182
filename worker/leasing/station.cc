#include "worker/leasing/station.h"

#include <spdlog/spdlog.h>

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
  Ingredients before = ListIngredients(bench_.toolchain);
  {
    const std::scoped_lock lock(mutex_);
    if (offer_.fingerprint() == FingerprintOf(before)) return;
    if (offer_.has_fault() && now - unfit_since_ < kRetryUnfitAfter) return;
    if (offer_.has_fingerprint()) offer_.clear_state();
  }

  auto examiner = std::make_unique<Examiner>(bench_);
  Ingredients after = before;
  if (!trust) {
    if (const Expected<> fit = examiner->CheckControl(stop); !fit) {
      if (!stop.stop_requested()) MarkUnfit(fit.error().message, now);
      return;
    }
    after = ListIngredients(bench_.toolchain);
    for (const auto& [part, digest] : after) {
      if (before[part] != digest) written_by_tool_.insert(part);
    }
  }

  const std::scoped_lock lock(mutex_);
  offer_.set_fingerprint(FingerprintOf(std::move(after)));
  checked_ = std::move(examiner);
  spdlog::info("{} is ready, with fingerprint {:.12}", offer_.toolchain(), offer_.fingerprint());
  offers_changed_.Notify();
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

std::string Station::FingerprintOf(Ingredients ingredients) const {
  for (const std::string& part : written_by_tool_) ingredients.erase(part);
  ingredients["judge"] = JudgingDigest();
  return Fingerprint(ingredients);
}

}  // namespace opgrid
