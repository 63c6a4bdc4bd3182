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

/// What a result holds beside its message, such as a culprit or an edge of support. Short of
/// `everything`, only the nearest edges are given, and a search that found nothing goes
/// unmentioned.
std::vector<Remark> ListRemarks(const v1::Result& result, bool is_model, bool everything);

}  // namespace opgrid
