#include "shared/base/files.h"
#include "worker/boards/blame.h"
#include "worker/boards/labs.h"
#include "worker/boards/parcel.h"
#include "worker/boards/pool.h"
#include "worker/boards/remote_board.h"

namespace opgrid {
namespace {

/// Keeps the control's parcel, so that checking a board never waits for a compiler.
Expected<BoardPool::Control> KeepControl(const Bench& bench, Shipment shipment) {
  const auto shelf = std::make_shared<ScratchFolder>(TRY(ScratchFolder::CreateIn(bench.scratch)));
  TRY(CopyTree(shipment.parcel, shelf->path() / "parcel"));
  shipment.parcel = shelf->path() / "parcel";
  return [bench, shelf, shipment](Board& board, const std::stop_token& stop) -> Expected<Receipt> {
    const ScratchFolder folder = TRY(ScratchFolder::CreateIn(shelf->path()));
    TRY(board.Load(shipment, stop));
    Receipt receipt = TRY(board.Run(shipment, folder.path() / "result", stop));
    TRY(CheckControlReceipt(bench, receipt));
    return receipt;
  };
}

class BoardRunner final : public TwoStepRunner {
 public:
  BoardRunner(const Bench& bench, BoardPool& pool, Referee& referee)
      : TwoStepRunner(bench), pool_(pool), referee_(referee) {}

  Expected<Answer> Run(const Task& task, const std::stop_token& stop) override {
    const v1::Compilation compilation = TRY(Compile(bench(), host(), task, stop));
    if (compilation.parcel().empty()) return AnswerOfHost(compilation);

    const ScratchFolder results = TRY(ScratchFolder::CreateIn(bench().scratch));
    const BoardJob job{.toolchain = bench().toolchain.id().Text(),
                       .name = NameOfParcel(task.trial),
                       .shipment = {ParcelOf(task), compilation.parcel(),
                                    bench().toolchain.recipe().board->timeout},
                       .folder = results.path(),
                       .judge = [&](const Receipt& receipt) {
                         return AnswerOfBoard(bench(), task, compilation, receipt);
                       }};
    if (TRY(IsControl(bench(), task.trial))) {
      pool_.SetControl(job.toolchain, TRY(KeepControl(bench(), job.shipment)));
    }
    return referee_.Run(job, stop);
  }

 private:
  BoardPool& pool_;
  Referee& referee_;
};

class BoardLab final : public Lab {
 public:
  BoardLab(const std::vector<BoardSettings>& boards, const std::filesystem::path& claims,
           std::function<void()> on_news)
      : pool_(
            boards, [&](const BoardSettings& board) { return MakeRemoteBoard(board, claims); },
            std::move(on_news)) {}

  std::unique_ptr<Runner> MakeRunner(const Bench& bench) override {
    return std::make_unique<BoardRunner>(bench, pool_, referee_);
  }
  std::string Software(const Toolchain& toolchain) override {
    return pool_.Software(toolchain.id().Text());
  }
  bool Serves(const Toolchain& toolchain) override { return pool_.Serves(toolchain.id().Text()); }
  std::vector<v1::Board> Describe() override { return pool_.Describe(); }

 private:
  BoardPool pool_;
  Referee referee_{pool_};
};

}  // namespace

std::unique_ptr<Lab> OpenBoardLab(const std::vector<BoardSettings>& boards,
                                  const std::filesystem::path& claims,
                                  std::function<void()> on_news) {
  return std::make_unique<BoardLab>(boards, claims, std::move(on_news));
}

}  // namespace opgrid
