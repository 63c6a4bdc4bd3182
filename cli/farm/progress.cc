#include "cli/farm/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "shared/base/text.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBarWidth = 10;
// A worker that has just been started needs a moment to register.
constexpr auto kGraceForWorkers = 2s;
// The summary of a quick run would follow its early answers at once.
constexpr auto kQuickRun = 1s;

/// Of the first toolchain that has any, such as "cases on tool@1: Conv, Add".
std::string DescribeActivity(const v1::Run& run) {
  for (const v1::ToolchainProgress& toolchain : run.toolchains()) {
    const v1::Activity& activity = toolchain.activity();
    if (activity.phase().empty() || !toolchain.abandoned().empty()) continue;
    return std::format("{}{}{}{}", activity.phase(),
                       run.toolchains_size() > 1 ? " on " + toolchain.toolchain() : "",
                       activity.subjects().empty() ? "" : ": ", Join(activity.subjects()));
  }
  return "";
}

}  // namespace

std::string DescribeUnserved(const v1::ToolchainProgress& toolchain) {
  // An older coordinator gives no reason.
  const std::string& reason = toolchain.unserved_reason();
  return (reason.empty() ? "no worker offers " + toolchain.toolchain() : reason) +
         "; waiting for one";
}

Progress::Progress(Clock::time_point now) : terminal_(Terminal::Of(STDERR_FILENO)), start_(now) {}

void Progress::Show(const v1::Run& run, Clock::time_point now) {
  TellNews(run, now);
  uint64_t jobs = 0;
  uint64_t done = 0;
  uint64_t cached = 0;
  for (const v1::ToolchainProgress& toolchain : run.toolchains()) {
    jobs += toolchain.jobs();
    done += toolchain.abandoned().empty() ? toolchain.done() : toolchain.jobs();
    cached += toolchain.cached();
  }
  if (jobs > 0) time_left_.Note(done - cached, now);
  std::string line = std::format("{} of {} done", done, Count(jobs, "job"));
  if (const std::string left = time_left_.Describe(jobs - done, now); !left.empty())
    line += ", " + left;
  if (const std::string activity = DescribeActivity(run); !activity.empty())
    line += "; " + Printable(activity);
  if (jobs == 0) line = "starting toolchains";
  if (run.state() == v1::RUN_STATE_SHARDING)
    line = run.models().empty() && run.has_survey()
               ? "generating cases"
               : "sharding " + Count(run.models_size(), "model");
  Draw(line, static_cast<double>(done) / static_cast<double>(std::max<uint64_t>(jobs, 1)), now);
}

void Progress::TellNews(const v1::Run& run, Clock::time_point now) {
  for (const v1::ToolchainProgress& toolchain : run.toolchains()) {
    if (toolchain.unserved() && toolchain.abandoned().empty() && now - start_ > kGraceForWorkers)
      SayOnce(DescribeUnserved(toolchain));
    if (now - start_ < kQuickRun) continue;
    for (const v1::EarlyAnswer& answer : toolchain.activity().answers()) {
      SayOnce(std::format("does {} work on {}? {}", Printable(answer.model()),
                          toolchain.toolchain(), Printable(answer.summary())));
    }
  }
}

void Progress::Draw(const std::string& line, double share, Clock::time_point now) {
  if (terminal_.is_interactive) {
    const std::string filled(static_cast<size_t>(kBarWidth * share), '#');
    const std::string bar =
        std::format("[{:-<{}}] {} {}", filled, kBarWidth,
                    std::chrono::floor<std::chrono::seconds>(now - start_), line);
    std::fprintf(stderr, "\r%s\x1b[K", Shorten(bar, terminal_.width - 1).c_str());
    return;
  }
  // The longer a run takes, the rarer the lines, so that a nightly's log stays short.
  const auto interval = std::max<Clock::duration>(2s, (now - start_) / 10);
  if (line == last_line_ || (!last_line_.empty() && now - last_line_at_ < interval)) return;
  Say(line);
  last_line_ = line;
  last_line_at_ = now;
}

void Progress::SayOnce(const std::string& news) {
  if (!said_.insert(news).second) return;
  ClearBar();
  Say(news);
}

void Progress::ClearBar() const {
  if (terminal_.is_interactive) std::fputs("\r\x1b[K", stderr);
}

}  // namespace opgrid
