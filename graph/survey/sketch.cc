#include "graph/survey/sketch.h"

#include <onnx/defs/parser.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "shared/base/digest.h"
#include "shared/models/traversal.h"

namespace opgrid {

int64_t CountElements(const Sizes& shape) {
  return std::ranges::fold_left(shape, int64_t{1}, std::multiplies());
}

Sketch::Sketch(std::string_view name, Point point, int64_t opset)
    : Chooser(std::move(point)),
      opset_(opset),
      seed_(std::stoull(DigestOf(name).substr(0, 15), nullptr, 16)) {}

void Sketch::Require(bool holds) {
  if (!holds && !failure_) failure_ = Invalid("these choices do not fit together").error();
}

Sizes Sketch::Shape(std::string_view ranks) {
  const int64_t rank = Number("rank", ranks);
  const int64_t batch = Size("batch", "1;2;33");
  const int64_t channels = Size("channels", "8;;1|3|8200");
  const int64_t width = Size("width", "10;;1|2050|8200|33000");
  // No two axes have one size, so a tool that mixes them up cannot pass.
  const auto by_rank = std::to_array<Sizes>({{},
                                             {width},
                                             {6 * batch, width},
                                             {batch, channels, width},
                                             {batch, channels, 6, width},
                                             {batch, channels, 4, 6, width},
                                             {batch, channels, 3, 4, 6, width}});
  return by_rank.at(rank);
}

int32_t Sketch::Type() { return FindElementType(Word("type", types_))->code; }

Sizes Sketch::Bounded(const Sizes& shape) {
  const bool fits = std::ranges::all_of(shape, [](int64_t size) { return size > 0; }) &&
                    CountElements(shape) <= kMostSurveyElements;
  Require(fits);
  return fits ? shape : Sizes(shape.size(), 1);
}

Value Sketch::Tensor(int32_t type, const Sizes& shape,
                     const std::function<opgrid::Number(size_t)>& at) {
  return MakeTensor(type, Bounded(shape), at);
}

Value Sketch::Scalar(int32_t type, double number) {
  return Tensor(type, {}, [&](size_t) { return number; });
}

Value Sketch::Random(int32_t type, const Sizes& shape, Interval interval) {
  return GenerateTensor(type, Bounded(shape), interval, seed_++);
}

Value Sketch::Data(const Sizes& shape, Spread spread) {
  constexpr double kIntegerScale = 2.5;
  // The exponential of such values does not fit float32.
  constexpr double kLargeScale = 50;
  const std::string values = Word("values", "ordinary;large;ties");
  const int32_t type = Type();
  const ElementType& element = *FindElementType(type);
  if (type == kString || type == kBool) return Random(type, shape, {0, 1});

  const bool is_float = element.kind == ElementType::Kind::kFloat;
  const double scale = (is_float ? 1 : kIntegerScale) * (values == "large" ? kLargeScale : 1);
  const Value drawn = Random(type, shape, {spread.low * scale, spread.high * scale});
  const bool negates = spread.has_both_signs && !element.name.starts_with("uint");
  Dice signs(seed_++);
  return Tensor(type, shape, [&](size_t at) {
    opgrid::Number number = drawn.At(at);
    // Adding 0 turns -0 into 0.
    if (values == "ties") number = (std::ceil(2 * number) / 2) + 0;
    return negates && signs.Between(0, 1) < 0.5 ? -number : number;
  });
}

Value Sketch::Weights(const Sizes& shape, int64_t terms) {
  const bool is_float = FindElementType(Type())->kind == ElementType::Kind::kFloat;
  const double bound = is_float ? std::sqrt(3.0 / static_cast<double>(terms)) : 3;
  return Random(Type(), shape, {-bound, bound});
}

void Sketch::Add(std::string_view name, Value value, bool constant) {
  operands_.push_back({.value = std::move(value), .constant = constant, .name = std::string(name)});
}

void Sketch::ParseNodes(const std::string& text) {
  const std::string block = "{" + text + "}";
  onnx::NodeList parsed;
  const auto status = onnx::OnnxParser::Parse(parsed, block.c_str());
  if (!status.IsOK()) failure_ = Failed("{}", status.ErrorMessage()).error();
  nodes_.append_range(parsed);
}

Expected<Fragment> Sketch::Finish() {
  // Some importers change an operator's meaning to suit the exporter.
  const std::string producer = Word("producer", "pytorch;;none|tf2onnx");
  if (failure_) return std::unexpected(*failure_);

  std::vector<const onnx::NodeProto*> nodes;
  std::set<std::string_view> read = {""};
  for (const onnx::NodeProto& node : nodes_) {
    nodes.push_back(&node);
    read.insert_range(Reads(node));
  }
  std::vector<std::string_view> exposed;
  for (const onnx::NodeProto& node : nodes_) {
    for (const std::string& name : node.output()) {
      if (!read.contains(name)) exposed.emplace_back(name);
    }
  }
  const auto find = [&](std::string_view name) -> const Operand* {
    const auto found = std::ranges::find(operands_, name, &Operand::name);
    return found == operands_.end() ? nullptr : &*found;
  };
  return CutFragment(nodes, exposed, find, {{{"", opset_}}, producer == "none" ? "" : producer});
}

}  // namespace opgrid
