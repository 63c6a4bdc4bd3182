#include <algorithm>

#include "coordinator/web/pages.h"
#include "coordinator/web/parts.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr size_t kLongestFault = 300;

Html OfferState(const v1::Offer& offer) {
  if (offer.has_fault()) return Mark("bad", "unfit");
  return offer.has_fingerprint() ? Mark("good", "ready") : Mark("doubtful", "checking");
}

Html BoardState(const v1::Board& board) {
  const v1::BoardState state = board.state();
  if (state == v1::BOARD_STATE_QUARANTINED) return Mark("bad", WordFor(state));
  const bool works = state == v1::BOARD_STATE_READY || state == v1::BOARD_STATE_BUSY;
  return Mark(works ? "good" : "doubtful", WordFor(state));
}

Expected<Html> QueueTable(Farm& farm) {
  std::vector<QueueDepth> queues = TRY(farm.queue.Measure());
  std::ranges::sort(queues, {}, &QueueDepth::toolchain);
  std::vector<HtmlRow> rows;
  for (const auto& [toolchain, waiting, leased, age] : queues) {
    if (waiting + leased > 0)
      rows.push_back({toolchain, waiting, leased, Elapsed(age.count() / 1000)});
  }
  return HtmlTable({"Toolchain", "Waiting", "Running", "Oldest job"}, rows, "No job is queued.");
}

}  // namespace

Expected<HttpResponse> FarmPage(const PageContext& context) {
  const v1::ListWorkersResponse list = TRY(context.farm.workers.Describe());
  std::vector<HtmlRow> offers;
  std::vector<HtmlRow> boards;
  for (const v1::WorkerStatus& status : list.workers()) {
    const v1::Worker& worker = status.worker();
    for (const v1::Offer& offer : worker.offers()) {
      const auto jobs = status.jobs().find(offer.toolchain());
      offers.push_back({worker.host(), worker.id(), worker.pool(), offer.toolchain(),
                        OfferState(offer), jobs == status.jobs().end() ? 0 : jobs->second,
                        offer.has_fault() ? Shorten(offer.fault(), kLongestFault)
                                          : offer.fingerprint().substr(0, 12)});
    }
    for (const v1::Board& board : worker.boards()) {
      boards.push_back(
          {worker.host(), board.name(), BoardState(board), board.outages(),
           Join(board.toolchains()),
           Shorten(board.reason().empty() ? board.software() : board.reason(), kLongestFault)});
    }
  }
  const Html body = Html::Of(
      "<h2>Queues</h2>{}<h2>Workers</h2>{}<h2>Boards</h2>{}", TRY(QueueTable(context.farm)),
      HtmlTable(
          {"Host", "Worker", "Pool", "Toolchain", "State", "Jobs", "Fingerprint or fault"}, offers,
          context.server.empty() ? "This machine has a worker only while a run is in progress."
                                 : "No worker is connected."),
      HtmlTable({"Host", "Board", "State", "Outages", "Toolchains", "Software or fault"}, boards,
                "No worker has a board."));
  return Document("Farm", body, std::chrono::seconds(5));
}

}  // namespace opgrid
