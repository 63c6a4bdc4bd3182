#include "worker/boards/remote_board.h"

#include <fcntl.h>
#include <sys/file.h>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/process/bounded_log.h"
#include "worker/boards/link.h"

namespace opgrid {
namespace {

class RemoteBoard final : public Board {
 public:
  RemoteBoard(BoardSettings settings, std::filesystem::path claims)
      : settings_(std::move(settings)),
        claims_(std::move(claims)),
        link_(settings_.transport == BoardSettings::Transport::kSsh ? MakeSshLink(settings_)
                                                                    : MakeAdbLink(settings_)) {}

  Expected<> Claim() override {
    if (claim_) return {};
    TRY(CreateFolders(claims_));
    File file = TRY(File::Open(claims_ / DigestOf(settings_.Route()), O_RDWR | O_CREAT));
    if (!TRY(file.Lock(LOCK_EX | LOCK_NB))) return Failed("another worker here is using it");
    claim_ = std::move(file);
    return {};
  }

  Expected<> CheckHealth(const std::stop_token& stop) override {
    if (!is_connected_) link_->Reconnect(stop);
    // Longer than the link's own limit, so that ssh gets to say what is wrong.
    const Expected<> health = link_->Run(WithEnvironment("sh -ec " + ShellWord(settings_.health)),
                                         2 * settings_.link_timeout, stop);
    is_connected_ = health || health.error().kind != Error::Kind::kUnavailable;
    return WithContext(is_connected_ ? "its health check failed" : "it is out of reach", health);
  }

  Expected<> Load(const Payload& payload, const std::stop_token& stop) override {
    // A new name each time, so that nothing that an earlier case still writes can pass for ours.
    job_ = std::format("{}/opgrid-job-{}", settings_.folder, RandomHex(12));
    const std::string prepare =
        std::format("mkdir -p {0} && rm -rf {0}/opgrid-job-*", settings_.folder);
    return WithContext("cannot copy to it", link_->Push(prepare, payload.folder, job_, stop));
  }

  Expected<BoardReply> Run(const Payload& payload, const std::filesystem::path& folder,
                           const std::stop_token& stop) override {
    TRY(link_->Run(WithEnvironment(std::format("cd {} && sh opgrid/attempt.sh", job_)),
                   payload.timeout + 2 * settings_.link_timeout, stop));
    TRY(WithContext("cannot copy from it", link_->Pull(job_ + "/opgrid/result", folder, stop)));
    Expected<BoardReply> reply = ReadBoardReply(folder, payload.digest);
    if (!reply) return Unavailable("the result did not arrive: {}", reply.error().message);
    // Boards of one make tend to have one host name.
    reply->device = settings_.name;
    return reply;
  }

  Expected<> Reset(const std::stop_token& stop) override {
    is_connected_ = false;
    BoundedLog log(4096);
    const Exit exit = TRY(RunToEnd({.arguments = settings_.reset}, settings_.boot_timeout, stop,
                                   [&](std::string_view line) { log.AddLine(line); }));
    if (exit.Succeeded()) return {};
    const std::string last = log.LastLine();
    return Failed("its reset command {}{}{}", exit.Describe(), last.empty() ? "" : ": ", last);
  }

 private:
  std::string WithEnvironment(const std::string& script) const {
    std::string exports;
    for (const auto& [name, value] : settings_.environment) {
      exports += std::format("export {}={}; ", name, ShellWord(value));
    }
    return exports + script;
  }

  const BoardSettings settings_;
  const std::filesystem::path claims_;
  const std::unique_ptr<Link> link_;
  std::optional<File> claim_;
  bool is_connected_ = false;
  /// The folder on the board that was loaded last.
  std::string job_;
};

}  // namespace

std::unique_ptr<Board> MakeRemoteBoard(BoardSettings settings, std::filesystem::path claims) {
  return std::make_unique<RemoteBoard>(std::move(settings), std::move(claims));
}

}  // namespace opgrid
