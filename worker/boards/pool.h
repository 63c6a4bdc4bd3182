#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "opgrid/v1/worker.pb.h"
#include "shared/base/error.h"
#include "shared/toolchains/boards_file.h"
#include "worker/boards/board.h"
#include "worker/boards/recovery.h"
#include "worker/signal/signal.h"

namespace opgrid {

/// One time that a board was found sick, out of reach or rebooted.
struct Outage {
  const std::string board;
  const Error symptom;
  /// As in Recovery. Unset until that is known. Ask the pool, which guards it.
  std::optional<bool> went_down;
};

/// A worker's boards. It lends each to one job at a time, and a thread per board checks, resets,
/// quarantines and takes it back. Any thread may use it.
class BoardPool {
 public:
  class Loan;
  using BoardMaker = std::function<std::unique_ptr<Board>(const BoardSettings&)>;
  /// Runs a toolchain's control on a board, and fails unless it comes out right.
  using Control = std::function<Expected<BoardReply>(Board&, const std::stop_token&)>;

  /// `on_news` is called when a board falls sick or recovers.
  BoardPool(const std::vector<BoardSettings>& boards, const BoardMaker& make,
            std::function<void()> on_news);

  /// No board is lent for a toolchain until it has passed that toolchain's control.
  void SetControl(const std::string& toolchain, Control control);

  /// Waits for a board. It is one of `tried` only if no other can be expected. Fails when every
  /// board of the toolchain is quarantined.
  Expected<std::unique_ptr<Loan>> Borrow(const std::string& toolchain,
                                         const std::set<std::string>& tried,
                                         const std::stop_token& stop);

  /// Waits until it is known whether the board went down, or only its link. False on a stop.
  bool WentDown(const Outage& outage, const std::stop_token& stop);

  /// That of the boards which are lent for the toolchain. Empty until there has been one.
  std::string Software(const std::string& toolchain);
  bool Serves(const std::string& toolchain);
  std::vector<v1::Board> Describe();

 private:
  using Clock = std::chrono::steady_clock;

  struct Member {
    const BoardSettings settings;
    /// For its keeper while it is not ready, and for the borrower while it is busy.
    const std::unique_ptr<Board> board;

    v1::BoardState state = v1::BOARD_STATE_CHECKING;
    std::string reason;
    HealthReport health;
    bool has_been_healthy = false;
    /// Set while it is resetting.
    std::shared_ptr<Outage> outage;
    uint64_t outages = 0;
    uint64_t checks_in_quarantine = 0;
    Clock::time_point next_check;
    Clock::time_point last_lent;
  };

  void Keep(Member& member, const std::stop_token& stop);
  void Check(Member& member, const std::stop_token& stop);
  void Nurse(Member& member, const std::stop_token& stop);
  Expected<HealthReport> RunCheckup(Member& member, const std::stop_token& stop);

  // These need the lock.
  bool IsDue(const Member& member) const;
  void Enter(Member& member, v1::BoardState state, const std::string& reason = "");
  void Admit(Member& member, HealthReport health);
  std::shared_ptr<Outage> BeginOutage(Member& member, const Error& symptom);
  void ChooseSoftware(const std::string& toolchain);
  /// Those that are not quarantined, nor known to have other software.
  std::vector<Member*> Prospects(const std::string& toolchain);

  const std::function<void()> on_news_;
  Signal changed_;
  std::mutex mutex_;
  std::deque<Member> members_;
  std::map<std::string, Control> controls_;
  std::map<std::string, std::string> software_;
  /// Last, so that they end before all that they use.
  std::vector<std::jthread> keepers_;
};

/// The use of one board. Unless it was verified or trusted, it is checked before it is lent again.
class BoardPool::Loan {
 public:
  Loan(BoardPool& pool, Member& member, std::string software)
      : pool_(pool), member_(member), software_(std::move(software)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  Board& board() const { return *member_.board; }
  const std::string& name() const { return member_.settings.name; }

  /// Takes note of a reply. Fails if the board's software is not what it was lent with.
  Expected<> Accept(const BoardReply& reply);
  /// For a board that has just got a case right.
  void Trust() { is_trusted_ = true; }
  /// Gives it a checkup. Null if it is healthy and has not rebooted; else it must not be used
  /// again.
  std::shared_ptr<const Outage> Verify(const std::stop_token& stop);

 private:
  BoardPool& pool_;
  Member& member_;
  const std::string software_;
  bool is_trusted_ = false;
  bool is_returned_ = false;
};

}  // namespace opgrid
