#include "shared/terminal/table.h"

#include <algorithm>

#include "shared/base/text.h"

namespace opgrid {

void Table::AddHeading(const std::vector<std::string>& titles) {
  Row row;
  for (const std::string& title : titles) row.push_back({title, Tone::kHeading});
  AddRow(std::move(row));
}

void Table::AddRow(Row row) {
  for (Cell& cell : row) cell.text = Printable(cell.text);
  rows_.push_back(std::move(row));
}

std::string Table::Render(const Terminal& terminal) const {
  std::vector<size_t> widths;
  for (const Row& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], CountCharacters(row[column].text));
    }
  }
  std::string text;
  for (const Row& row : rows_) {
    for (size_t column = 0; column < row.size(); ++column) {
      text += terminal.Paint(row[column].text, row[column].tone);
      text.append(widths[column] - CountCharacters(row[column].text) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace opgrid
