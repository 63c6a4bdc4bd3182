#pragma once

#include <string>
#include <vector>

#include "shared/terminal/terminal.h"

namespace opgrid {

/// Aligned columns of text that cannot drive the terminal.
class Table {
 public:
  struct Cell {
    std::string text;
    Tone tone = Tone::kPlain;
  };
  using Row = std::vector<Cell>;

  void AddHeading(const std::vector<std::string>& titles);
  /// An empty row is a blank line.
  void AddRow(Row row);

  std::string Render(const Terminal& terminal) const;

 private:
  std::vector<Row> rows_;
};

}  // namespace opgrid
