#include "cli/farm/garbage.h"

#include <google/protobuf/util/time_util.h>

#include "cli/farm/reserve.h"
#include "opgrid/v1/farm_service.grpc.pb.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/rpc/call.h"
#include "shared/rpc/persist.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

Expected<v1::CollectGarbageResponse> RequestCollection(const FarmLink& farm,
                                                       v1::CollectGarbageRequest request,
                                                       const std::stop_token& stop) {
  using Service = v1::FarmService::Stub;
  constexpr std::chrono::hours kLongestCollection{6};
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
