// Lending. What keeps the boards healthy is in pool_keeper.cc.

#include "worker/boards/pool.h"

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"

namespace opgrid {

BoardPool::BoardPool(const std::vector<BoardSettings>& boards, const BoardMaker& make,
                     std::function<void()> on_news)
    : on_news_(std::move(on_news)) {
  for (const BoardSettings& settings : boards) members_.emplace_back(settings, make(settings));
  for (Member& member : members_) {
    keepers_.emplace_back([this, &member](const std::stop_token& stop) { Keep(member, stop); });
  }
}

void BoardPool::SetControl(const std::string& toolchain, Control control) {
  const std::scoped_lock lock(mutex_);
  controls_[toolchain] = std::move(control);
  changed_.Notify();
}

Expected<std::unique_ptr<BoardPool::Loan>> BoardPool::Borrow(const std::string& toolchain,
                                                             const std::set<std::string>& tried,
                                                             const std::stop_token& stop) {
  const auto was_tried = [&](const Member* member) {
    return tried.contains(member->settings.name);
  };
  while (!stop.stop_requested()) {
    const uint64_t seen = changed_.Seen();
    std::unique_lock lock(mutex_);
    std::vector<Member*> prospects = Prospects(toolchain);
    if (prospects.empty()) {
      std::vector<std::string> reasons;
      for (const Member& member : members_) {
        if (!std::ranges::contains(member.settings.toolchains, toolchain)) continue;
        reasons.push_back(std::format("{}: {}", member.settings.name, member.reason));
      }
      return Failed("every board is quarantined. {}", Join(reasons, ". "));
    }
    if (!std::ranges::all_of(prospects, was_tried)) std::erase_if(prospects, was_tried);
    std::erase_if(prospects, [&](const Member* member) {
      return member->state != v1::BOARD_STATE_READY || !member->health.software.contains(toolchain);
    });
    if (!prospects.empty() && software_.contains(toolchain)) {
      Member& member = *std::ranges::min(prospects, {}, &Member::last_lent);
      member.last_lent = Clock::now();
      Enter(member, v1::BOARD_STATE_BUSY);
      return std::make_unique<Loan>(*this, member, software_[toolchain]);
    }
    lock.unlock();
    changed_.WaitPast(seen, stop);
  }
  return Failed("it was stopped while it waited for a board");
}

bool BoardPool::WentDown(const Outage& outage, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const uint64_t seen = changed_.Seen();
    if (const std::scoped_lock lock(mutex_); outage.went_down) return *outage.went_down;
    changed_.WaitPast(seen, stop);
  }
  return false;
}

std::string BoardPool::Software(const std::string& toolchain) {
  const std::scoped_lock lock(mutex_);
  return software_.contains(toolchain) ? software_[toolchain] : "";
}

bool BoardPool::Serves(const std::string& toolchain) {
  const std::scoped_lock lock(mutex_);
  return !Prospects(toolchain).empty();
}

std::vector<v1::Board> BoardPool::Describe() {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::Board> boards;
  for (const Member& member : members_) {
    v1::Board& board = boards.emplace_back();
    board.set_name(member.settings.name);
    board.mutable_toolchains()->Assign(member.settings.toolchains.begin(),
                                       member.settings.toolchains.end());
    board.set_state(member.state);
    board.set_reason(ValidUtf8(member.reason));
    board.set_software(Join(std::views::values(member.health.software), "; "));
    board.set_outages(member.outages);
    for (const auto& [toolchain, software] : member.health.software) {
      const auto chosen = software_.find(toolchain);
      const bool is_idle =
          member.state == v1::BOARD_STATE_READY || member.state == v1::BOARD_STATE_CHECKING;
      if (!is_idle || chosen == software_.end() || chosen->second == software) continue;
      board.set_state(v1::BOARD_STATE_SET_ASIDE);
      board.set_reason(std::format("{} runs on boards with {}", toolchain, chosen->second));
    }
  }
  return boards;
}

std::vector<BoardPool::Member*> BoardPool::Prospects(const std::string& toolchain) {
  std::vector<Member*> prospects;
  const auto chosen = software_.find(toolchain);
  for (Member& member : members_) {
    const auto own = member.health.software.find(toolchain);
    const bool differs = chosen != software_.end() && own != member.health.software.end() &&
                         own->second != chosen->second;
    if (member.state != v1::BOARD_STATE_QUARANTINED && !differs &&
        std::ranges::contains(member.settings.toolchains, toolchain)) {
      prospects.push_back(&member);
    }
  }
  return prospects;
}

// NOLINTNEXTLINE(bugprone-exception-escape): its format strings are checked when it is compiled.
BoardPool::Loan::~Loan() {
  if (is_returned_) return;
  const std::scoped_lock lock(pool_.mutex_);
  pool_.Enter(member_, is_trusted_ ? v1::BOARD_STATE_READY : v1::BOARD_STATE_CHECKING);
}

Expected<> BoardPool::Loan::Accept(const BoardReply& reply) {
  const std::scoped_lock lock(pool_.mutex_);
  // A reboot before this case began is none of its doing.
  member_.health.boot = reply.boot;
  if (reply.software == software_) return {};
  return Failed("its software changed from '{}' to '{}'", software_, reply.software);
}

std::shared_ptr<const Outage> BoardPool::Loan::Verify(const std::stop_token& stop) {
  Expected<HealthReport> health = pool_.RunCheckup(member_, stop);
  const std::scoped_lock lock(pool_.mutex_);
  is_trusted_ = false;
  if (stop.stop_requested()) {
    return std::make_shared<Outage>(name(), Failed("its check was stopped").error(), false);
  }
  if (!health) {
    is_returned_ = true;
    return pool_.BeginOutage(member_, health.error());
  }
  if (health->boot != member_.health.boot) {
    is_returned_ = true;
    ++member_.outages;
    pool_.Admit(member_, *std::move(health));
    return std::make_shared<Outage>(name(), Failed("it rebooted").error(), true);
  }
  // Other software is for the keeper to take note of.
  is_trusted_ = health->software == member_.health.software;
  return nullptr;
}

}  // namespace opgrid
