#include "cli/farm/garbage.h"

#include <google/protobuf/util/time_util.h>

#include "cli/farm/reserve.h"
#include "opgrid/v1/farm_service.grpc.pb.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/rpc/call.h"
#include "shared/rpc/persist.h"
#include "shared/rpc/secrets.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

Expected<google::protobuf::Duration> AgeFlag(std::string_view flag, std::string_view text) {
  return google::protobuf::util::TimeUtil::MillisecondsToDuration(
      TRY(WithContext(flag, ParseAge(text))).count());
}

/// The local coordinator has the environment of whichever command started it, maybe days ago.
Expected<> AddOwnRetention(v1::CollectGarbageRequest& request) {
  const v1::CollectGarbageRequest own =
      TRY(RequestFor({ReadVariable("OPGRID_KEEP_RUNS"), ReadVariable("OPGRID_MAX_RUNS"),
                      ReadVariable("OPGRID_KEEP_RESULTS"), ReadVariable("OPGRID_MAX_SIZE")}));
  if (own.has_keep_runs() && !request.has_keep_runs())
    *request.mutable_keep_runs() = own.keep_runs();
  if (own.has_max_runs() && !request.has_max_runs()) request.set_max_runs(own.max_runs());
  if (own.has_keep_results() && !request.has_keep_results()) {
    *request.mutable_keep_results() = own.keep_results();
  }
  if (own.has_max_bytes() && !request.has_max_bytes()) request.set_max_bytes(own.max_bytes());
  return {};
}

}  // namespace

Expected<v1::CollectGarbageRequest> RequestFor(const RetentionFlags& flags) {
  const auto& [keep_runs, max_runs, keep_results, max_size] = flags;
  v1::CollectGarbageRequest request;
  if (!keep_runs.empty()) *request.mutable_keep_runs() = TRY(AgeFlag("--keep-runs", keep_runs));
  if (!max_runs.empty()) {
    request.set_max_runs(TRY(WithContext("--max-runs", ParseRunCount(max_runs))));
  }
  if (!keep_results.empty()) {
    *request.mutable_keep_results() = TRY(AgeFlag("--keep-results", keep_results));
  }
  if (!max_size.empty())
    request.set_max_bytes(TRY(WithContext("--max-size", ParseSizeLimit(max_size))));
  return request;
}

Expected<v1::CollectGarbageResponse> RequestCollection(const FarmLink& farm,
                                                       v1::CollectGarbageRequest request,
                                                       const std::stop_token& stop) {
  using Service = v1::FarmService::Stub;
  constexpr std::chrono::hours kLongestCollection{6};
  if (farm.local) TRY(AddOwnRetention(request));
  if (const auto idle_at = farm.local ? farm.local->idle_at() : std::nullopt) {
    *request.mutable_idle_at() = google::protobuf::util::TimeUtil::NanosecondsToTimestamp(
        std::chrono::nanoseconds(idle_at->time_since_epoch()).count());
  }
  return Persist(farm.coordinator, stop, [&] {
    return Call(farm.coordinator, Service(farm.coordinator.channel), &Service::CollectGarbage,
                request, kLongestCollection, stop);
  });
}

Expected<> MakeRoom(const FarmLink& farm, const std::stop_token& stop) {
  const std::filesystem::path& folder = farm.local->folder();
  if (!IsShortOfRoom(folder)) return {};
  const auto collected = RequestCollection(farm, {}, stop);
  if (!IsShortOfRoom(folder)) return {};
  return Full(
      "no space is left on the disk of {}; opgrid keeps {} there. Free some space, or remove "
      "old runs with 'opgrid gc --max-size SIZE'",
      folder.parent_path().native(),
      collected ? FormatSize(collected->kept().bytes()) : "its runs");
}

void CollectIfDue(const FarmLink& farm, const std::stop_token& stop) {
  v1::CollectGarbageRequest request;
  request.set_if_due(true);
  const auto collected = RequestCollection(farm, request, stop);
  if (stop.stop_requested()) return;
  if (!collected) return Say("cannot collect garbage: " + collected.error().message);
  if (const v1::Holdings& removed = collected->removed(); removed.runs() > 0) {
    Say(std::format("removed {} and {} of files, by the limits of retention",
                    Count(removed.runs(), "old run"), FormatSize(removed.bytes())));
  }
}

}  // namespace opgrid
