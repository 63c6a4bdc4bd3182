#include "shared/terminal/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <utility>

#include "shared/base/text.h"

namespace opgrid {
namespace {

std::atomic<int> print_errno = 0;

std::string_view Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Terminal Terminal::Of(int descriptor) {
  constexpr size_t kNarrowest = 40;
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || Variable("TERM") == "dumb") return {};
  return {.is_interactive = true,
          .has_colour = Variable("NO_COLOR").empty(),
          .width = size.ws_col == 0 ? 80 : std::max<size_t>(size.ws_col, kNarrowest)};
}

std::string Terminal::Paint(std::string_view text, Tone tone) const {
  constexpr std::array kCodes = {0, 1, 32, 33, 31};
  if (!has_colour || tone == Tone::kPlain) return std::string(text);
  return std::format("\x1b[{}m{}\x1b[0m", kCodes[std::to_underlying(tone)], text);
}

void Say(std::string_view news) { std::fprintf(stderr, "opgrid: %s\n", Printable(news).c_str()); }

void Print(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) print_errno = errno;
}

Expected<> CheckPrinted() {
  if (print_errno == 0) return {};
  errno = print_errno;
  return SystemError("write", "standard output");
}

}  // namespace opgrid
