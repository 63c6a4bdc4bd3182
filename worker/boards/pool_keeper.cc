// The thread that each board has, and the changes of a board's state.

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "shared/base/text.h"
#include "shared/base/user_news.h"
#include "shared/results/verdict.h"
#include "worker/boards/pool.h"

namespace opgrid {

void BoardPool::Keep(Member& member, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const uint64_t seen = changed_.Seen();
    std::unique_lock lock(mutex_);
    if (member.state == v1::BOARD_STATE_READY && IsDue(member)) {
      Enter(member, v1::BOARD_STATE_CHECKING);
    }
    const v1::BoardState state = member.state;
    const bool is_due = state == v1::BOARD_STATE_QUARANTINED && Clock::now() >= member.next_check;
    lock.unlock();
    if (state == v1::BOARD_STATE_RESETTING) {
      Nurse(member, stop);
    } else if (state == v1::BOARD_STATE_CHECKING || is_due) {
      Check(member, stop);
    } else {
      changed_.WaitPast(seen, stop);
    }
  }
}

void BoardPool::Check(Member& member, const std::stop_token& stop) {
  // One reset that did not take should not cost the board for good.
  constexpr uint64_t kChecksPerReset = 10;
  const Expected<> claimed = member.board->Claim();
  Expected<HealthReport> health = claimed.and_then([&] { return RunCheckup(member, stop); });
  if (stop.stop_requested()) return;

  std::unique_lock lock(mutex_);
  if (health) {
    Admit(member, *std::move(health));
    return;
  }
  const bool is_quarantined = member.state == v1::BOARD_STATE_QUARANTINED;
  const bool can_reset = claimed && !member.settings.reset.empty();
  // Without a reset, only a board that has worked before is worth waiting for.
  if (!is_quarantined && (can_reset || member.has_been_healthy)) {
    BeginOutage(member, health.error());
    return;
  }
  Enter(member, v1::BOARD_STATE_QUARANTINED, health.error().message);
  if (can_reset && ++member.checks_in_quarantine % kChecksPerReset == 0) {
    lock.unlock();
    // The next check tells.
    std::ignore = member.board->Reset(stop);
  }
}

void BoardPool::Nurse(Member& member, const std::stop_token& stop) {
  // Nobody else writes to a member that is resetting.
  Recovery recovery = Recover(
      member.settings, *member.board, [&] { return RunCheckup(member, stop); },
      member.outage->symptom, member.health.boot, stop);
  if (stop.stop_requested()) return;

  const std::scoped_lock lock(mutex_);
  std::exchange(member.outage, nullptr)->went_down = recovery.went_down;
  if (recovery.health) {
    Admit(member, *std::move(recovery.health));
  } else {
    Enter(member, v1::BOARD_STATE_QUARANTINED, recovery.health.error().message);
  }
}

Expected<HealthReport> BoardPool::RunCheckup(Member& member, const std::stop_token& stop) {
  TRY(member.board->CheckHealth(stop));
  HealthReport health;
  for (const std::string& toolchain : member.settings.toolchains) {
    std::unique_lock lock(mutex_);
    if (!controls_.contains(toolchain)) continue;
    const Control control = controls_[toolchain];
    lock.unlock();
    const BoardReply reply =
        TRY(WithContext("it fails the control of " + toolchain, control(*member.board, stop)));
    health.boot = reply.boot;
    health.software[toolchain] = reply.software;
  }
  return health;
}

bool BoardPool::IsDue(const Member& member) const {
  return Clock::now() >= member.next_check ||
         std::ranges::any_of(member.settings.toolchains, [&](const std::string& toolchain) {
           return controls_.contains(toolchain) && !member.health.software.contains(toolchain);
         });
}

void BoardPool::Enter(Member& member, v1::BoardState state, const std::string& reason) {
  const bool was_out = !member.reason.empty();
  const bool is_news = state != member.state && (was_out || !reason.empty());
  member.state = state;
  member.reason = reason;
  if (state == v1::BOARD_STATE_READY || state == v1::BOARD_STATE_QUARANTINED) {
    member.next_check = Clock::now() + member.settings.recheck;
  }
  for (const std::string& toolchain : member.settings.toolchains) ChooseSoftware(toolchain);
  changed_.Notify();
  if (!is_news) return;
  const std::string news = std::format(
      "board {} is {}", member.settings.name,
      reason.empty() ? "back" : std::format("{}: {}", WordFor(state), Printable(reason)));
  spdlog::warn("{}", news);
  if (std::getenv(kUserNewsVariable) != nullptr) {
    std::fputs(std::format("{}{}\n", kUserNewsPrefix, news).c_str(), stderr);
  }
  on_news_();
}

void BoardPool::Admit(Member& member, HealthReport health) {
  for (const auto& [toolchain, software] : health.software) {
    if (member.health.software[toolchain] == software) continue;
    spdlog::info("board {} runs {} with {}", member.settings.name, toolchain, software);
  }
  member.has_been_healthy |= !health.software.empty();
  member.health = std::move(health);
  member.checks_in_quarantine = 0;
  Enter(member, v1::BOARD_STATE_READY);
}

std::shared_ptr<Outage> BoardPool::BeginOutage(Member& member, const Error& symptom) {
  member.outage = std::make_shared<Outage>(member.settings.name, symptom);
  if (IsSickness(symptom)) member.outage->went_down = true;
  ++member.outages;
  Enter(member, v1::BOARD_STATE_RESETTING, symptom.message);
  return member.outage;
}

/// The choice stays while any board has it, so that reflashing one board disturbs no run.
void BoardPool::ChooseSoftware(const std::string& toolchain) {
  const auto chosen = software_.find(toolchain);
  std::vector<std::string> votes;
  for (const Member& member : members_) {
    if (member.state == v1::BOARD_STATE_QUARANTINED ||
        !std::ranges::contains(member.settings.toolchains, toolchain)) {
      continue;
    }
    const auto own = member.health.software.find(toolchain);
    if (own != member.health.software.end()) {
      votes.push_back(own->second);
    } else if (chosen == software_.end() && member.state != v1::BOARD_STATE_RESETTING) {
      // The first choice waits for every board's vote, or the quickest board would make it.
      return;
    }
  }
  if (votes.empty() ||
      (chosen != software_.end() && std::ranges::contains(votes, chosen->second))) {
    return;
  }
  software_[toolchain] = *std::ranges::max_element(
      votes, {}, [&](const std::string& vote) { return std::ranges::count(votes, vote); });
}

}  // namespace opgrid
