#pragma once

#include <string>

#include "shared/compare/tolerance.h"
#include "shared/models/value.h"

namespace opgrid {

struct Likeness {
  /// From best to worst.
  enum class Kind {
    kIdentical,
    kWithinRounding,
    kUnknown,  ///< Some output could not be judged, and none that could be differs.
    kDifferent,
  };

  Kind kind = Kind::kIdentical;
  /// Why it is unknown, or what differs.
  std::string reason;
  double largest_error = 0;

  /// Keeps the worse of the two.
  void Add(const Likeness& other);
};

/// Compares two values from the reference, so their types and shapes must be the same. `slack` is
/// added to the tolerance. `is_half` says that float32 values have been through half precision.
Likeness CompareValues(const Value& expected, const Value& actual,
                       Tolerance (*tolerance)(bool is_half), bool is_half, double slack);

}  // namespace opgrid
