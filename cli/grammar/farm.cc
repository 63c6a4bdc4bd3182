#include "cli/farm/keeper.h"
#include "cli/grammar/commands.h"

namespace opgrid {

void AddKeeper(Grammar& grammar) {
  auto [command, home] = grammar.Add<std::string>(
      std::string(kKeeperCommand), "", "", [](const std::string& folder, const auto& stop) {
        return KeepFarm(folder, stop).transform([] { return ExitStatus::kClean; });
      });
  command.group("")->add_option("HOME", home)->required();
}

}  // namespace opgrid
