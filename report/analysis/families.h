#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// The versions of one toolchain, for one target and variant. It points into a report.
struct Family {
  /// The id without its version: "rknn:rk3588+int8".
  std::string name;
  /// Oldest first.
  std::vector<const v1::Column*> versions;
};

/// In the order of their first columns.
std::vector<Family> FamiliesOf(const v1::Report& report);

/// The two halves of a toolchain's id.
std::string FamilyName(std::string_view toolchain);
std::string VersionOf(std::string_view toolchain);

/// The baseline's column of the same id. Failing that, of the same family: the newest that is
/// older, which is what a team would upgrade from, or else the oldest. Null if there is none.
const v1::Column* PartnerOf(std::string_view toolchain, const v1::Report& baseline);

}  // namespace opgrid
