#include "cli/farm/farm_log.h"

#include "cli/farm/change_log.h"
#include "cli/farm/keeper.h"
#include "cli/farm/reserve.h"
#include "shared/base/files.h"
#include "shared/process/bounded_log.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

Error ExplainFailedStart(const std::filesystem::path& farm_folder) {
  const std::filesystem::path file = farm_folder / kFarmLog;
  const std::string text = ReadFile(file).value_or("");
  // Redis's own advice names a program that is not shipped.
  if (text.contains("redis-check-") || text.contains("Checking RDB file") ||
      text.contains("AOF manifest")) {
    return Failed(
               "the local farm's state is damaged; see {}. Restore {} from a backup, or move it "
               "away to begin with no runs",
               file.native(), (farm_folder / kStateFolder).native())
        .error();
  }
  // The log could not be written then.
  if (IsShortOfRoom(farm_folder)) {
    return Full("the local farm did not start: no space is left on the disk of {}",
                farm_folder.native())
        .error();
  }
  BoundedLog log;
  log.AddLine(text);
  return Failed("the local farm did not start; {} ends:\n{}", file.native(), log.LastLine())
      .error();
}

void TellOfRepairs(const std::filesystem::path& farm_folder) {
  if (!ReadFile(farm_folder / kFarmLog).value_or("").contains("corrupt AOF file tail")) return;
  Say(
      std::format("the end of the local farm's state was damaged, as after a power cut. It has "
                  "been dropped, so the newest runs may be missing. A copy is in {}",
                  (farm_folder / kDamagedLog).native()));
}

}  // namespace opgrid
