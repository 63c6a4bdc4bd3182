#include "shared/base/files.h"
#include "worker/boards/blame.h"
#include "worker/boards/open_access.h"
#include "worker/boards/payload.h"
#include "worker/boards/pool.h"
#include "worker/boards/remote_board.h"

namespace opgrid {
namespace {

/// Keeps the control's payload, so that checking a board never waits for a compiler.
Expected<BoardPool::Control> KeepControl(const JudgeContext& context, Payload payload) {
  const auto shelf = std::make_shared<ScratchFolder>(TRY(ScratchFolder::CreateIn(context.scratch)));
  TRY(CopyTree(payload.folder, shelf->path() / "payload"));
  payload.folder = shelf->path() / "payload";
  return
      [context, shelf, payload](Board& board, const std::stop_token& stop) -> Expected<BoardReply> {
        const ScratchFolder folder = TRY(ScratchFolder::CreateIn(shelf->path()));
        TRY(board.Load(payload, stop));
        BoardReply reply = TRY(board.Run(payload, folder.path() / "result", stop));
        TRY(CheckControlReply(context, reply));
        return reply;
      };
}

class BoardRunner final : public TwoStepRunner {
 public:
  BoardRunner(const JudgeContext& context, BoardPool& pool, BoardJobRunner& job_runner)
      : TwoStepRunner(context), pool_(pool), job_runner_(job_runner) {}

  Expected<Answer> Run(const Task& task, const std::stop_token& stop) override {
    const v1::Compilation compilation = TRY(Compile(context(), host(), task, stop));
    if (compilation.parcel().empty()) return AnswerOfHost(compilation);

    const ScratchFolder results = TRY(ScratchFolder::CreateIn(context().scratch));
    const BoardJob job{.toolchain = context().toolchain.id().Text(),
                       .name = NameOfPayload(task.trial),
                       .payload = {PayloadFolder(task), compilation.parcel(),
                                   context().toolchain.recipe().board->timeout},
                       .folder = results.path(),
                       .judge = [&](const BoardReply& reply) {
                         return AnswerOfBoard(context(), task, compilation, reply);
                       }};
    if (TRY(IsControl(context(), task.trial))) {
      pool_.SetControl(job.toolchain, TRY(KeepControl(context(), job.payload)));
    }
    return job_runner_.Run(job, stop);
  }

 private:
  BoardPool& pool_;
  BoardJobRunner& job_runner_;
};

class PoolAccess final : public BoardAccess {
 public:
  PoolAccess(const std::vector<BoardSettings>& boards, const std::filesystem::path& claims,
             std::function<void()> on_news)
      : pool_(
            boards, [&](const BoardSettings& board) { return MakeRemoteBoard(board, claims); },
            std::move(on_news)) {}

  std::unique_ptr<Runner> MakeRunner(const JudgeContext& context) override {
    return std::make_unique<BoardRunner>(context, pool_, job_runner_);
  }
  std::string Software(const Toolchain& toolchain) override {
    return pool_.Software(toolchain.id().Text());
  }
  bool Serves(const Toolchain& toolchain) override { return pool_.Serves(toolchain.id().Text()); }
  std::vector<v1::Board> Describe() override { return pool_.Describe(); }

 private:
  BoardPool pool_;
  BoardJobRunner job_runner_{pool_};
};

}  // namespace

std::unique_ptr<BoardAccess> OpenBoardPool(const std::vector<BoardSettings>& boards,
                                           const std::filesystem::path& claims,
                                           std::function<void()> on_news) {
  return std::make_unique<PoolAccess>(boards, claims, std::move(on_news));
}

}  // namespace opgrid
