#include "cli/commands/workers.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <map>
#include <ranges>
#include <set>

#include "cli/farm/farm_link.h"
#include "cli/farm/worker_list.h"
#include "report/json/json_fields.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/base/user_file.h"
#include "shared/results/verdict.h"
#include "shared/terminal/table.h"

namespace opgrid {
namespace {

constexpr size_t kLongestReason = 80;

Table::Cell StateOf(const v1::Offer& offer) {
  if (offer.has_fault()) return {"unfit", Tone::kBad};
  if (offer.has_fingerprint()) return {"ready", Tone::kGood};
  return {"checking", Tone::kDoubtful};
}

Table::Cell StateOf(const v1::Board& board) {
  const v1::BoardState state = board.state();
  if (state == v1::BOARD_STATE_QUARANTINED) return {WordFor(state), Tone::kBad};
  const bool works = state == v1::BOARD_STATE_READY || state == v1::BOARD_STATE_BUSY;
  return {WordFor(state), works ? Tone::kGood : Tone::kDoubtful};
}

uint64_t JobsOf(const v1::WorkerStatus& status, const v1::Offer& offer) {
  const auto found = status.jobs().find(offer.toolchain());
  return found == status.jobs().end() ? 0 : found->second;
}

std::string RenderTables(const v1::ListWorkersResponse& list) {
  Table offers;
  offers.AddHeading(
      {"Worker", "Host", "Pool", "Toolchain", "State", "Jobs", "Fingerprint or fault"});
  Table boards;
  boards.AddHeading({"Worker", "Board", "State", "Outages", "Toolchains", "Software or fault"});
  uint64_t jobs = 0;
  size_t board_count = 0;
  for (const v1::WorkerStatus& status : list.workers()) {
    const v1::Worker& worker = status.worker();
    // Every row is whole, for grep.
    for (const v1::Offer& offer : worker.offers()) {
      jobs += JobsOf(status, offer);
      offers.AddRow({{worker.id()},
                     {worker.host()},
                     {worker.pool().empty() ? "-" : worker.pool()},
                     {offer.toolchain()},
                     StateOf(offer),
                     {std::to_string(JobsOf(status, offer))},
                     {offer.has_fault() ? Shorten(offer.fault(), kLongestReason)
                                        : offer.fingerprint().substr(0, 12)}});
    }
    for (const v1::Board& board : worker.boards()) {
      ++board_count;
      boards.AddRow(
          {{worker.id()},
           {board.name()},
           StateOf(board),
           {std::to_string(board.outages())},
           {Join(board.toolchains())},
           {Shorten(board.reason().empty() ? board.software() : board.reason(), kLongestReason)}});
    }
  }
  const Terminal terminal = Terminal::Of(STDOUT_FILENO);
  return std::format("{}{}\n{}, with {} in flight.\n", offers.Render(terminal),
                     board_count == 0 ? "" : "\n" + boards.Render(terminal),
                     Count(list.workers_size(), "worker"), Count(jobs, "job"));
}

void WarnOfDisagreements(const v1::ListWorkersResponse& list) {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> fingerprints;
  for (const v1::WorkerStatus& status : list.workers()) {
    for (const v1::Offer& offer : status.worker().offers()) {
      if (!offer.has_fingerprint()) continue;
      fingerprints[{status.worker().pool(), offer.toolchain()}].insert(offer.fingerprint());
    }
  }
  for (const auto& [place, all] : fingerprints) {
    if (all.size() == 1) continue;
    Say(std::format("workers disagree about {}: they have {} different fingerprints", place.second,
                    all.size()));
  }
}

nlohmann::ordered_json WorkerJson(const v1::WorkerStatus& status) {
  using Json = nlohmann::ordered_json;
  const v1::Worker& worker = status.worker();
  Json toolchains = Json::array();
  for (const v1::Offer& offer : worker.offers()) {
    Json& entry = toolchains.emplace_back(Json{{"id", offer.toolchain()},
                                               {"state", StateOf(offer).text},
                                               {"jobs", JobsOf(status, offer)}});
    if (offer.has_fingerprint()) entry["fingerprint"] = offer.fingerprint();
    if (offer.has_fault()) entry["fault"] = offer.fault();
  }
  Json boards = Json::array();
  for (const v1::Board& board : worker.boards()) {
    boards.push_back({{"name", board.name()},
                      {"state", StateOf(board).text},
                      {"reason", board.reason()},
                      {"software", board.software()},
                      {"outages", board.outages()},
                      {"toolchains", ListJson(board.toolchains())}});
  }
  return {{"id", worker.id()},
          {"host", worker.host()},
          {"pool", worker.pool()},
          {"toolchains", toolchains},
          {"boards", boards}};
}

std::string RenderWorkersJson(const v1::ListWorkersResponse& list) {
  nlohmann::ordered_json document = {{"format", 1}, {"workers", nlohmann::ordered_json::array()}};
  for (const v1::WorkerStatus& status : list.workers()) {
    document["workers"].push_back(WorkerJson(status));
  }
  return document.dump(2) + "\n";
}

}  // namespace

Expected<ExitStatus> Workers(const WorkersOptions& options, const std::stop_token& stop) {
  TRY(WithContext("--json", CheckIsNoModelName(options.json)));
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  const v1::ListWorkersResponse list = TRY(ListWorkers(farm.coordinator, stop));
  if (options.json == "-") {
    Print(RenderWorkersJson(list));
    return ExitStatus::kClean;
  }
  if (!options.json.empty()) {
    TRY(WithContext("--json", ReplaceFile(options.json, RenderWorkersJson(list))));
  }
  if (!list.workers().empty()) {
    Print(RenderTables(list));
    WarnOfDisagreements(list);
  } else if (farm.local) {
    Print("No workers. This machine has one only while a submit runs; for a farm, add --server.\n");
  } else {
    Print("No workers.\n");
  }
  return ExitStatus::kClean;
}

}  // namespace opgrid
