#include "cli/farm/progress.h"

#include <unistd.h>

#include <cstdio>

#include "shared/base/text.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBarWidth = 24;
// A worker that has just been started needs a moment to register.
constexpr auto kGraceForWorkers = 2s;

}  // namespace

std::string DescribeUnserved(const v1::ToolchainProgress& toolchain) {
  // An older coordinator gives no reason.
  const std::string& reason = toolchain.unserved_reason();
  return (reason.empty() ? "no worker offers " + toolchain.toolchain() : reason) +
         "; waiting for one";
}

Progress::Progress(Clock::time_point now) : terminal_(Terminal::Of(STDERR_FILENO)), start_(now) {}

void Progress::Show(const v1::Run& run, Clock::time_point now) {
  uint64_t jobs = 0;
  uint64_t done = 0;
  for (const v1::ToolchainProgress& toolchain : run.toolchains()) {
    jobs += toolchain.jobs();
    done += toolchain.abandoned().empty() ? toolchain.done() : toolchain.jobs();
    if (toolchain.unserved() && toolchain.abandoned().empty() && now - start_ > kGraceForWorkers) {
      SayOnce(DescribeUnserved(toolchain));
    }
  }
  std::string line = std::format("{} of {} done", done, Count(jobs, "job"));
  if (jobs == 0) line = "starting toolchains";
  if (run.state() == v1::RUN_STATE_SHARDING)
    line = run.models().empty() && run.has_survey()
               ? "generating cases"
               : "sharding " + Count(run.models_size(), "model");

  if (terminal_.is_interactive) {
    const std::string filled(jobs == 0 ? 0 : kBarWidth * done / jobs, '#');
    const std::string bar = std::format("[{:-<{}}] {} ({})", filled, kBarWidth, line,
                                        std::chrono::floor<std::chrono::seconds>(now - start_));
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
