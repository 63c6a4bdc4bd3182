#include "cli/commands/gc.h"

#include <unistd.h>

#include "cli/farm/garbage.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/terminal/table.h"

namespace opgrid {
namespace {

Table::Row HoldingsRow(const std::string& label, const v1::Holdings& holdings) {
  return {{label},
          {std::to_string(holdings.runs())},
          {std::to_string(holdings.results())},
          {std::to_string(holdings.files())},
          {FormatSize(holdings.bytes())}};
}

}  // namespace

Expected<ExitStatus> Gc(const GcOptions& options, const std::stop_token& stop) {
  v1::CollectGarbageRequest request = TRY(RequestFor(options.retention));
  request.set_dry_run(options.dry_run);
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  const v1::CollectGarbageResponse outcome = TRY(RequestCollection(farm, request, stop));

  Table table;
  table.AddHeading({"", "Runs", "Cached results", "Files", "Size"});
  table.AddRow(HoldingsRow(options.dry_run ? "Would remove" : "Removed", outcome.removed()));
  table.AddRow(HoldingsRow(options.dry_run ? "Would keep" : "Kept", outcome.kept()));
  Print(table.Render(Terminal::Of(STDOUT_FILENO)));
  if (!outcome.files_spared().empty()) {
    Say("no blob is removed: " + outcome.files_spared());
    return ExitStatus::kIncomplete;
  }
  if (const v1::Holdings& recent = outcome.recent(); recent.files() > 0) {
    Print(std::format("\nToo recent to go: {} ({}), used in the last hour or during a live run.\n",
                      Count(recent.files(), "file"), FormatSize(recent.bytes())));
  }
  if (outcome.excess_bytes() > 0) {
    Print(std::format("\nThat is {} over the limit. Baselines and the newest runs need it.\n",
                      FormatSize(outcome.excess_bytes())));
  }
  return ExitStatus::kClean;
}

}  // namespace opgrid
