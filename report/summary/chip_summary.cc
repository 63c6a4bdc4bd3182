#include "report/summary/chip_summary.h"

#include <format>
#include <ranges>

#include "report/summary/answer_table.h"
#include "shared/base/text.h"
#include "shared/terminal/table.h"

namespace opgrid {

std::string RenderChips(const ChipTables& chips, const std::string& run, const Layout& layout) {
  constexpr size_t kMostRows = 12;
  constexpr size_t kLongestTitle = 40;
  Table table;
  size_t shown = 0;
  for (const ChipTable& each : chips.tables) {
    if (shown > 0 && !layout.everything && (shown + 1) * each.rows.size() > kMostRows) break;
    if (shown++ > 0) table.AddRow({});
    std::vector<std::string> titles = chips.titles;
    titles.front() = Shorten(each.model->name(), kLongestTitle) + " on";
    table.AddHeading(titles);
    for (const auto& [answer, cells] : each.rows) {
      Table::Row row = {{answer.column->toolchain()}, {std::string(answer.Word()), ToneOf(answer)}};
      for (const std::string& cell : cells) row.push_back({cell});
      table.AddRow(std::move(row));
    }
  }
  if (shown == 0) return "";
  std::string text = table.Render(layout.terminal);
  if (shown < chips.tables.size()) {
    text += std::format("… and {}: opgrid report {} --all\n",
                        Count(chips.tables.size() - shown, "more model"), run);
  }
  for (const std::string& note : chips.notes) text += layout.Line("", note, 3);
  return text;
}

}  // namespace opgrid
