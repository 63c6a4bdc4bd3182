#include "report/analysis/families.h"

#include <algorithm>
#include <ranges>

#include "report/analysis/cells.h"
#include "shared/toolchain_id/toolchain_id.h"

namespace opgrid {

std::string FamilyName(std::string_view toolchain) {
  const size_t at = std::min(toolchain.find('@'), toolchain.size());
  const size_t rest = std::min(toolchain.find_first_of(":+", at), toolchain.size());
  return std::string(toolchain.substr(0, at)).append(toolchain.substr(rest));
}

std::string VersionOf(std::string_view toolchain) {
  return ToolchainId::Parse(toolchain).value_or(ToolchainId()).version;
}

std::vector<Family> FamiliesOf(const v1::Report& report) {
  std::vector<Family> families;
  for (const v1::Column& column : report.columns()) {
    const std::string name = FamilyName(column.toolchain());
    const auto known = std::ranges::find(families, name, &Family::name);
    (known == families.end() ? families.emplace_back(name) : *known).versions.push_back(&column);
  }
  for (Family& family : families) {
    std::ranges::sort(family.versions, VersionLess,
                      [](const v1::Column* column) { return VersionOf(column->toolchain()); });
  }
  return families;
}

const v1::Column* PartnerOf(std::string_view toolchain, const v1::Report& baseline) {
  if (const v1::Column* same = ColumnOf(baseline, toolchain)) return same;
  const std::vector<Family> families = FamiliesOf(baseline);
  const auto family = std::ranges::find(families, FamilyName(toolchain), &Family::name);
  if (family == families.end()) return nullptr;
  for (const v1::Column* column : std::views::reverse(family->versions)) {
    if (VersionLess(VersionOf(column->toolchain()), VersionOf(toolchain))) return column;
  }
  return family->versions.front();
}

}  // namespace opgrid
