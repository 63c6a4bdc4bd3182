#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "opgrid/v1/plan.pb.h"
#include "opgrid/v1/result.pb.h"

namespace opgrid {

/// A case of a survey, with what one toolchain made of it.
struct Observation {
  const v1::Case* one = nullptr;
  const v1::Result* result = nullptr;
  /// The search for a limit asked for it, so it is no row of the matrix.
  bool is_probe = false;

  v1::Verdict verdict() const { return result->verdict(); }
  const auto& choices() const { return one->survey().choices(); }
  bool IsNodeTest() const { return !one->survey().node_test().empty(); }
  bool IsPlain() const { return choices().empty() && !IsNodeTest(); }
  bool Has(const v1::Choice& wanted) const {
    return std::ranges::any_of(choices(), [&](const v1::Choice& choice) {
      return choice.name() == wanted.name() && choice.value() == wanted.value();
    });
  }
};

/// Those of one operator or pattern. The plain case is the first.
using Observations = std::span<const Observation>;

/// One value of a choice, with all other choices plain.
struct Setting {
  std::string value;
  const Observation* seen = nullptr;
};

/// Every value of `like`'s choice that could be judged, the plain one too. Sizes are in order.
std::vector<Setting> ListSettings(Observations all, const v1::Choice& like);

}  // namespace opgrid
