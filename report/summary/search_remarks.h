#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/result.pb.h"

namespace opgrid {

struct Remark {
  /// One short word.
  std::string label;
  std::string text;
};

/// What reduction or the search for the edge of support says about a finding. Short of
/// `everything`, only the nearest edges are given, and a search that found nothing goes
/// unmentioned.
std::vector<Remark> DescribeSearches(const v1::Result& result, bool everything);

}  // namespace opgrid
