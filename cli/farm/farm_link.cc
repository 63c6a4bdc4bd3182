#include "cli/farm/farm_link.h"

#include "shared/base/locations.h"

namespace opgrid {

Expected<FarmLink> LinkToFarm(const Endpoint& server, const std::stop_token& stop) {
  if (!server.address.empty()) return FarmLink{.coordinator = TRY(Connect(server))};
  FarmLink link{.local = TRY(LocalFarm::Join(HomeFolder(), stop))};
  link.coordinator = Connect(link.local->Address());
  link.coordinator.check_alive = [&farm = *link.local] { return farm.CheckAlive(); };
  return link;
}

}  // namespace opgrid
