#include "worker/runners/runner.h"

#include "shared/base/units.h"
#include "shared/results/verdict.h"

namespace opgrid {

std::unique_ptr<Runner> MakeRunner(const Toolchain& toolchain,
                                   const std::filesystem::path& scratch) {
  return toolchain.HasAdapter() ? MakeAdapterRunner(toolchain, scratch)
                                : MakeCommandRunner(toolchain, scratch);
}

Expected<v1::Result> ResultOfAbnormalExit(const Exit& exit, const Toolchain& toolchain,
                                          std::string_view last_words) {
  const Recipe& recipe = toolchain.recipe();
  switch (exit.cause) {
    case Exit::Cause::kLaunch:
    case Exit::Cause::kStopped:
      return Failed("{} {}", toolchain.MakeCommand().arguments.front(), exit.Describe());
    case Exit::Cause::kTimeout: {
      v1::Result result =
          MakeResult(v1::VERDICT_TIMEOUT, "no answer within " + FormatDuration(recipe.timeout));
      result.set_transient(exit.WasDisturbed());
      return result;
    }
    case Exit::Cause::kMemory: {
      v1::Result result =
          MakeResult(v1::VERDICT_CRASH, "it needed more memory than " + FormatSize(recipe.memory));
      result.set_transient(true);
      return result;
    }
    case Exit::Cause::kSignal:
    case Exit::Cause::kStatus:
      break;
  }
  v1::Result result = MakeResult(
      v1::VERDICT_CRASH,
      std::format("it {}{}{}", exit.Describe(), last_words.empty() ? "" : " after: ", last_words));
  result.set_transient(exit.WasDisturbed());
  return result;
}

}  // namespace opgrid
