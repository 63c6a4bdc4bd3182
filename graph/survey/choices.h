#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace opgrid {

/// The choices in which a case differs from its operator's plain case.
using Point = std::map<std::string, std::string, std::less<>>;

/// Something that a description can choose.
struct Factor {
  std::string name;
  std::string plain;
  /// Its other values, from the most important to the least.
  std::array<std::vector<std::string>, 3> tiers;
  /// As in v1::Choice.
  bool is_size = false;
};

/// Answers a description's questions from a point, and so learns which factors there are.
///
/// `values` is written as "3|1|2;7|15;65": the plain value and the first tier, then the second,
/// then the third. Only the first question about a name sets them, so a description overrides a
/// helper by asking before it. A question that the plain case does not ask is never varied.
class Chooser {
 public:
  explicit Chooser(Point point) : point_(std::move(point)) {}

  std::string Word(std::string_view name, std::string_view values);
  int64_t Number(std::string_view name, std::string_view values);
  /// A number between whose values a limit may be searched for.
  int64_t Size(std::string_view name, std::string_view values);
  bool Yes(std::string_view name, std::string_view values) { return Word(name, values) == "yes"; }

  const std::vector<Factor>& factors() const { return factors_; }

 private:
  std::string Ask(std::string_view name, std::string_view values, bool is_size);

  const Point point_;
  std::vector<Factor> factors_;
};

/// The plain point, then each value of the first `single_tiers` tiers alone, then each pair of
/// values from one tier fewer. No point has more than two choices, so the points around a failing
/// one show which choice is to blame, and a new value changes no other point.
std::vector<Point> ListPoints(const std::vector<Factor>& factors, size_t single_tiers);

}  // namespace opgrid
