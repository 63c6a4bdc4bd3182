#pragma once

#include <chrono>
#include <set>
#include <string>

#include "cli/farm/time_left.h"
#include "opgrid/v1/run.pb.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

std::string DescribeUnserved(const v1::ToolchainProgress& toolchain);

/// On standard error: a bar on a terminal, and a plain line now and then elsewhere.
class Progress {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Progress(Clock::time_point now);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { ClearBar(); }

  void Show(const v1::Run& run, Clock::time_point now);
  void SayOnce(const std::string& news);

 private:
  void TellNews(const v1::Run& run, Clock::time_point now);
  void Draw(const std::string& line, double share, Clock::time_point now);
  void ClearBar() const;

  const Terminal terminal_;
  const Clock::time_point start_;
  Clock::time_point last_line_at_;
  std::string last_line_;
  std::set<std::string> said_;
  TimeLeft time_left_;
};

}  // namespace opgrid
