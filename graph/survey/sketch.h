#pragma once

#include <onnx/onnx_pb.h>

#include <format>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/core/fragment.h"
#include "graph/sharding/generated.h"
#include "graph/survey/choices.h"
#include "shared/base/error.h"

namespace opgrid {

/// Where generated values lie. Those of an integer type are spread a little wider.
struct Spread {
  double low = -4;
  double high = 4;
  /// Each value is negated at random. For divisors, which must stay away from 0.
  bool has_both_signs = false;
};

/// One case in the making. A description asks it for choices, and gives it tensors and nodes.
class Sketch : public Chooser {
 public:
  /// The data follows from `name`.
  Sketch(std::string_view name, Point point, int64_t opset);
  virtual ~Sketch() = default;

  int64_t opset() const { return opset_; }
  /// Without it, there is no case at this point and opset. The description still runs to its end.
  void Require(bool holds);
  /// For an operator whose output may be the same everywhere.
  void AllowWeakness() { may_be_weak_ = true; }
  bool may_be_weak() const { return may_be_weak_; }

  /// By the choices "rank", "batch", "channels" and "width". The plain one is [1, 8, 6, 10].
  Sizes Shape(std::string_view ranks = "4;3|5;2|1|0|6");
  /// The choice "type".
  int32_t Type();

  /// Of the chosen type. It follows the choice "values".
  Value Data(const Sizes& shape, Spread spread = {});
  /// Of the chosen type. A sum of `terms` products with them is about as large as the data.
  Value Weights(const Sizes& shape, int64_t terms = 1);
  Value Random(int32_t type, const Sizes& shape, Interval interval);
  Value Tensor(int32_t type, const Sizes& shape, const std::function<opgrid::Number(size_t)>& at);
  Value Scalar(int32_t type, double number);

  void Feed(std::string_view name, Value value) { Add(name, std::move(value), false); }
  void Keep(std::string_view name, Value constant) { Add(name, std::move(constant), true); }
  /// Adds nodes in ONNX's text syntax. The values that no node reads are the case's outputs.
  template <typename... Args>
  void Nodes(std::format_string<Args...> text, Args&&... args) {
    ParseNodes(std::format(text, std::forward<Args>(args)...));
  }

  /// The error is kInvalid if a requirement does not hold.
  virtual Expected<Fragment> Finish();

 protected:
  void Add(std::string_view name, Value value, bool constant);

  std::vector<onnx::NodeProto> nodes_;
  /// The values of the choice "type".
  std::string types_ = "float32;;float16";

 private:
  void ParseNodes(const std::string& text);
  /// A tensor's own shape, unless that is impossible or too large.
  Sizes Bounded(const Sizes& shape);

  const int64_t opset_;
  uint64_t seed_;
  std::vector<Operand> operands_;
  std::optional<Error> failure_;
  bool may_be_weak_ = false;
};

/// No tensor of a survey has more, so that no single case takes long.
inline constexpr int64_t kMostSurveyElements = 1 << 21;

int64_t CountElements(const Sizes& shape);

}  // namespace opgrid
