#include "coordinator/store/mending.h"

#include <string>

#include "coordinator/redis/durability.h"
#include "shared/base/digest.h"

namespace opgrid {

Expected<> MendAfterRestart(State& state) {
  const std::string server = TRY(InfoField(state.redis(), "server", "run_id"));
  const Reply columns = TRY(state.Apply("list_unmended", {server}));
  for (const Reply& column : columns.elements) {
    TRY(state.Change("mend", {column.elements[0].text, column.elements[1].text, RandomHex(12)}));
  }
  return state.Change("note_mended", {server});
}

}  // namespace opgrid
