// Folders travel as tar streams, because small boards often have neither scp nor sftp.

#include <algorithm>

#include "shared/base/files.h"
#include "worker/boards/link.h"

namespace opgrid {
namespace {

class SshLink final : public Link {
 public:
  using Link::Link;

  Expected<> Push(std::string_view prepare, const std::filesystem::path& local,
                  const std::string& remote, const std::stop_token& stop) override {
    return Pipe(R"(tar cf - -C "$0" . | "$@")", local,
                std::format("{0} && mkdir {1} && cd {1} && tar xf -", prepare, remote), stop);
  }

  Expected<> Pull(const std::string& remote, const std::filesystem::path& local,
                  const std::stop_token& stop) override {
    TRY(CreateFolders(local));
    return Pipe(R"("$@" | tar xmf - --no-same-owner --no-same-permissions -C "$0")", local,
                std::format("cd {} && tar cf - .", remote), stop);
  }

 private:
  std::vector<std::string> ShellCommand(const std::string& line) const override {
    constexpr int64_t kProbes = 3;
    const int64_t patience = std::chrono::ceil<std::chrono::seconds>(board().link_timeout).count();
    // For each setting, ssh obeys the first that it is given.
    std::vector<std::string> arguments = {"ssh", "-T", "-oBatchMode=yes"};
    arguments.append_range(board().options);
    arguments.insert(arguments.end(), {std::format("-oConnectTimeout={}", patience),
                                       std::format("-oServerAliveInterval={}",
                                                   std::max<int64_t>(patience / kProbes, 1)),
                                       std::format("-oServerAliveCountMax={}", kProbes - 1),
                                       "-oLogLevel=ERROR", "--", board().address, line});
    return arguments;
  }

  /// In `pipeline`, $0 is the local folder and "$@" is ssh running `script`.
  Expected<> Pipe(std::string pipeline, const std::filesystem::path& local,
                  const std::string& script, const std::stop_token& stop) const {
    std::vector<std::string> arguments = {"sh", "-c", std::move(pipeline), local};
    arguments.append_range(ShellCommand("sh -c " + ShellWord(script)));
    return Copy(std::move(arguments), stop);
  }
};

}  // namespace

std::unique_ptr<Link> MakeSshLink(const BoardSettings& board) {
  return std::make_unique<SshLink>(board);
}

}  // namespace opgrid
