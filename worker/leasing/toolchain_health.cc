#include "worker/leasing/toolchain_health.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/toolchains/docker.h"
#include "worker/fingerprint/fingerprint.h"

namespace opgrid {
namespace {

constexpr std::chrono::seconds kThoroughLookEvery{10};
constexpr std::chrono::milliseconds kFirstRetryAfter{500};
constexpr std::chrono::milliseconds kLongestRetryAfter{30'000};
constexpr std::chrono::milliseconds kLongestRestAfterErrors{8'000};
constexpr int kMostVoidedBatches = 12;
constexpr int kRestPerLook = 20;
constexpr int kTriesBeforeGivingUp = 3;
constexpr size_t kMostErrors = 256;

}  // namespace

ToolchainHealth::ToolchainHealth(JudgeContext context, const std::filesystem::path& records,
                                 Signal& offers_changed, bool may_give_up)
    : context_(std::move(context)),
      record_(records / DigestOf(context_.toolchain.id().Text())),
      offers_changed_(offers_changed),
      may_give_up_(may_give_up) {
  offer_.set_toolchain(context_.toolchain.id().Text());
  *offer_.mutable_abilities() = context_.toolchain.Abilities();
}

void ToolchainHealth::Review(Clock::time_point now, Check check, const std::stop_token& stop) {
  if (!NeedsControl(now)) return;
  const Expected<> fit = PassControl(check, stop);
  lacked_boards_ = LacksBoards();
  if (fit || stop.stop_requested()) return;
  const std::scoped_lock lock(mutex_);
  Withdraw(fit.error().message, Clock::now());
}

bool ToolchainHealth::NeedsControl(Clock::time_point now) {
  if (now < next_look_) return false;
  const bool thorough = now >= next_thorough_look_;
  if (thorough) next_thorough_look_ = now + kThoroughLookEvery;
  const auto software = thorough ? std::optional(Software()) : std::nullopt;
  const bool lacks_boards = LacksBoards();
  const bool boards_are_back = std::exchange(lacked_boards_, lacks_boards) && !lacks_boards;

  const std::scoped_lock lock(mutex_);
  if (offer_.has_fault()) return now >= retry_at_ || boards_are_back;
  if (HasChanged(software, thorough) || lacks_boards) {
    offer_.clear_state();
    return true;
  }
  // A large watched folder must not keep a core busy.
  if (!thorough)
    next_look_ = std::min(now + kRestPerLook * (Clock::now() - now), next_thorough_look_);
  return false;
}

Expected<> ToolchainHealth::PassControl(Check check, const std::stop_token& stop) {
  std::vector<std::unique_ptr<BatchJudge>> judges;
  const auto control = [&] {
    judges.resize(check == Check::kTwoControls ? 2 : 1);
    for (auto& judge : judges) judge = std::make_unique<BatchJudge>(context_);
    // If the second fails, it is only cold, and its slot runs a control again.
    std::jthread second;
    if (judges.size() > 1)
      second = std::jthread([&] { std::ignore = judges[1]->CheckControl(stop); });
    return judges[0]->CheckControl(stop);
  };
  // A copy, since batches that are still running vouch by the old state.
  std::unique_lock lock(mutex_);
  ToolchainFiles files = files_;
  lock.unlock();
  TRY(files.Refresh(record_));
  const auto identify = [&] {
    std::string software = Software();
    return std::pair(software, Fingerprint(context_.toolchain, files.ingredients(), software));
  };
  auto [software, fingerprint] = identify();
  // Only the control makes boards tell their software.
  const bool is_trusted =
      check == Check::kNone || (check == Check::kControlUnlessPassedHere &&
                                context_.boards == nullptr && fingerprint == record_.fingerprint());
  if (!is_trusted) {
    TRY(files.Settle(control, stop));
    std::tie(software, fingerprint) = identify();
    // Without it, the next worker only has more to do.
    std::ignore = record_.Keep(fingerprint, files.ingredients());
  }

  lock.lock();
  for (const std::string& path : files.Unwatched()) {
    spdlog::warn("{} writes to {}, so that is not watched", offer_.toolchain(), Printable(path));
  }
  // What began before this is still good if the files have stood still.
  HasChanged(software, /*thorough=*/false);
  version_.fingerprint = std::move(fingerprint);
  files_ = std::move(files);
  files_are_settled_ = true;
  has_worked_ |= !is_trusted;
  software_ = std::move(software);
  checked_ = std::move(judges);
  offer_.set_fingerprint(version_.fingerprint);
  offer_.clear_gave_up();
  offer_.clear_withdrawn_fingerprint();
  offer_.clear_resting();
  spdlog::info("{} is ready, with fingerprint {:.12}", offer_.toolchain(), version_.fingerprint);
  offers_changed_.Notify();
  return {};
}

bool ToolchainHealth::HasChanged(const std::optional<std::string>& software, bool thorough) {
  if (!files_are_settled_) return true;
  const std::string change = software.value_or(software_) == software_
                                 ? files_.FindChange(thorough)
                                 : "its image, or its boards' software";
  if (change.empty()) return false;
  spdlog::warn("{} has changed: {}", offer_.toolchain(), Printable(change));
  files_are_settled_ = false;
  last_change_ = change;
  ++version_.changes;
  if (offer_.has_fingerprint()) offer_.clear_state();
  offers_changed_.Notify();
  return true;
}

std::optional<ToolchainHealth::Version> ToolchainHealth::CurrentVersion() {
  const std::scoped_lock lock(mutex_);
  return offer_.has_fingerprint() ? std::optional(version_) : std::nullopt;
}

bool ToolchainHealth::Vouch(const Version& version) {
  const std::string software = Software();
  const std::scoped_lock lock(mutex_);
  const bool is_sound = !HasChanged(software, /*thorough=*/false) && version == version_;
  voided_batches_ = is_sound ? 0 : voided_batches_ + 1;
  // A job that changes a file and changes it back would otherwise be run for ever.
  if (voided_batches_ >= kMostVoidedBatches + batches_) {
    Withdraw(std::format("{} changes during every job: {}", offer_.toolchain(), last_change_),
             Clock::now());
  }
  return is_sound;
}

void ToolchainHealth::MarkUnfit(const std::string& fault, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  // Several slots may notice the same fault.
  if (offer_.has_fingerprint()) Withdraw(fault, now);
}

void ToolchainHealth::NoteResults(std::span<const Assignment> batch, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  for (const Assignment& assignment : batch) {
    if (!assignment.result || assignment.result->lost_blob()) continue;
    if (assignment.result->verdict() != v1::VERDICT_ERROR) {
      models_with_errors_.clear();
      most_errors_ = kFewestErrors;
      withdrawals_ = 0;
      has_worked_ = true;
      continue;
    }
    models_with_errors_.insert(assignment.trial.model());
    if (models_with_errors_.size() < most_errors_ || !offer_.has_fingerprint()) continue;
    Withdraw(std::format("{} gave only errors, for {} in a row: {}", offer_.toolchain(),
                         Count(most_errors_, "job"), assignment.result->message()),
             now, /*is_rest=*/true);
    models_with_errors_.clear();
    // The jobs may be at fault, and their run must come to an end.
    most_errors_ = std::min(2 * most_errors_, kMostErrors);
  }
}

void ToolchainHealth::Withdraw(const std::string& fault, Clock::time_point now, bool is_rest) {
  if (offer_.fault() != fault) spdlog::error("{}; withdrawn until it works", Printable(fault));
  if (!is_rest) record_.Remove();
  offer_.set_fault(ValidUtf8(fault));
  offer_.set_withdrawn_fingerprint(files_are_settled_ ? version_.fingerprint : "");
  offer_.set_resting(is_rest);
  retry_at_ = now + std::min(kFirstRetryAfter * (1U << std::min(withdrawals_, 10)),
                             is_rest ? kLongestRestAfterErrors : kLongestRetryAfter);
  ++withdrawals_;
  offer_.set_gave_up(may_give_up_ && !has_worked_ && withdrawals_ >= kTriesBeforeGivingUp);
  offers_changed_.Notify();
}

v1::Offer ToolchainHealth::Offer() {
  const std::scoped_lock lock(mutex_);
  return offer_;
}

std::unique_ptr<BatchJudge> ToolchainHealth::TakeJudge() {
  const std::scoped_lock lock(mutex_);
  if (checked_.empty()) return std::make_unique<BatchJudge>(context_);
  std::unique_ptr<BatchJudge> judge = std::move(checked_.front());
  checked_.erase(checked_.begin());
  return judge;
}

std::string ToolchainHealth::Software() const {
  const Toolchain& toolchain = context_.toolchain;
  return (toolchain.image().empty() ? "" : ImageId(toolchain.image()).value_or("missing")) +
         (context_.boards == nullptr ? "" : context_.boards->Software(toolchain));
}

bool ToolchainHealth::LacksBoards() const {
  return context_.boards != nullptr && !context_.boards->Serves(context_.toolchain);
}

}  // namespace opgrid
