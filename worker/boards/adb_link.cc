#include <re2/re2.h>

#include <optional>
#include <ranges>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/process/subprocess.h"
#include "worker/boards/link.h"

namespace opgrid {
namespace {

class AdbLink final : public Link {
 public:
  using Link::Link;

  Expected<> Push(std::string_view prepare, const std::filesystem::path& local,
                  const std::string& remote, const std::stop_token& stop) override {
    TRY(Run(prepare, board().link_timeout, stop));
    return Copy(OnDevice({"push", local, remote}), stop);
  }

  Expected<> Pull(const std::string& remote, const std::filesystem::path& local,
                  const std::stop_token& stop) override {
    return Copy(OnDevice({"pull", remote, local}), stop);
  }

  /// Its failures show in the call that follows.
  void Reconnect(const std::stop_token& stop) override {
    static const RE2 on_network(R"(.+:\d+)");
    const std::string adb = "adb " + Join(std::views::transform(board().options, ShellWord), " ");
    std::string script = adb + " start-server";
    // The server keeps a dead connection to a board that has rebooted.
    if (RE2::FullMatch(board().address, on_network)) {
      script +=
          std::format("; {0} disconnect {1}; {0} connect {1}", adb, ShellWord(board().address));
    }
    if (!nursery_) {
      Expected<Subprocess> shell = Subprocess::Start({.arguments = {"sh"}});
      if (!shell) return;
      nursery_ = *std::move(shell);
    }
    const std::string done = RandomHex(12);
    nursery_->Send(std::format("({}) </dev/null; echo {}\n", script, done));
    // adb gives up on a connection by itself, and ending the shell would end the server.
    const auto exit = nursery_->ReadLines(
        board().copy_timeout, stop, [&](std::string_view line) { return !line.ends_with(done); });
    if (exit) nursery_.reset();
  }

 private:
  std::vector<std::string> OnDevice(std::initializer_list<std::string> request) const {
    std::vector<std::string> arguments = {"adb"};
    arguments.append_range(board().options);
    arguments.insert(arguments.end(), {"-s", board().address});
    arguments.append_range(request);
    return arguments;
  }

  std::vector<std::string> ShellCommand(const std::string& line) const override {
    return OnDevice({"shell", line});
  }

  /// Whatever one of our commands starts is killed with it. So if adb's server has to be started,
  /// this shell does that, and lives as long as the link.
  std::optional<Subprocess> nursery_;
};

}  // namespace

std::unique_ptr<Link> MakeAdbLink(const BoardSettings& board) {
  return std::make_unique<AdbLink>(board);
}

}  // namespace opgrid
