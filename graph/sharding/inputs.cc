#include "graph/sharding/inputs.h"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"
#include "shared/models/limits.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

constexpr int64_t kContainerLength = 3;
/// An input this small more likely holds settings than data.
constexpr size_t kFewElements = 4;
constexpr size_t kInputsShown = 6;

const onnx::TypeProto::Tensor& InnerTensor(const onnx::TypeProto& type) {
  if (type.has_sequence_type()) return InnerTensor(type.sequence_type().elem_type());
  if (type.has_optional_type()) return InnerTensor(type.optional_type().elem_type());
  if (type.has_map_type()) return InnerTensor(type.map_type().value_type());
  return type.tensor_type();
}

Value Repeat(const Value& element, const Sizes& shape) {
  if (element.type != kString) {
    return MakeTensor(element.type, shape, [&](size_t) { return element.At(0); });
  }
  std::string data;
  for (uint64_t left = *CountElements(shape); left > 0; --left) data += element.data.view;
  return {kString, shape, Bytes::Own(std::move(data))};
}

Value MapKeys(int32_t type) {
  if (type != kString) return MakeTensor(kInt64, {kContainerLength}, [](size_t at) { return at; });
  std::string data;
  for (int64_t key = 0; key < kContainerLength; ++key) AppendString(data, std::to_string(key));
  return {kString, {kContainerLength}, Bytes::Own(std::move(data))};
}

Interval Exactly(int64_t number) {
  return {static_cast<double>(number), static_cast<double>(number)};
}

}  // namespace

Expected<Inputs> Inputs::Of(const onnx::GraphProto& graph) {
  const Readers readers(graph);
  Inputs all;
  for (const onnx::ValueInfoProto* info : FedInputs(graph)) {
    Input input{info, ValidUtf8(info->name()), InnerTensor(info->type())};
    if (FindElementType(input.tensor.elem_type()) == nullptr) {
      return Invalid("its input '{}' has no element type that opgrid knows", input.name);
    }
    if (info->type().has_map_type()) input.tensor.mutable_shape();
    input.dimensions = ReadDimensions(info->name(), input.tensor, readers);
    input.table_rows = readers.TableRows(info->name());
    for (const Dimension& dimension : input.dimensions) {
      if (dimension.size && !dimension.key.empty()) all.implied_[dimension.key] = *dimension.size;
    }
    all.inputs_.push_back(std::move(input));
  }
  return all;
}

Guess Inputs::FirstGuess() const {
  // An unnamed batch or length follows the one that the user gave for another input.
  std::map<DimensionRole, int64_t> by_role;
  const auto dimensions = inputs_ | std::views::transform(&Input::dimensions) | std::views::join;
  for (const Dimension& dimension : dimensions) {
    if (const auto settled = settled_.find(dimension.key); settled != settled_.end()) {
      by_role.emplace(dimension.role, settled->second);
    }
  }
  Guess guess;
  for (const Dimension& dimension : dimensions) {
    if (dimension.size || settled_.contains(dimension.key) || implied_.contains(dimension.key)) {
      continue;
    }
    // 0 leaves a total length to follow the other lengths.
    const int64_t usual =
        dimension.role == DimensionRole::kTotalLength ? 0 : Ladder(dimension.role)[0];
    guess.sizes.emplace(dimension.key, by_role.emplace(dimension.role, usual).first->second);
  }
  return guess;
}

std::vector<std::pair<DimensionRole, std::vector<std::string>>> Inputs::OpenDimensions() const {
  std::map<std::string, int64_t> open = FirstGuess().sizes;
  std::map<DimensionRole, std::vector<std::string>, std::greater<>> by_role;
  for (const Input& input : inputs_) {
    for (const Dimension& dimension : input.dimensions) {
      if (open.erase(dimension.key) > 0) by_role[dimension.role].push_back(dimension.key);
    }
  }
  auto totals = by_role.extract(DimensionRole::kTotalLength);
  std::vector<std::pair<DimensionRole, std::vector<std::string>>> groups(by_role.begin(),
                                                                         by_role.end());
  if (totals) groups.emplace_back(totals.key(), totals.mapped());
  for (const auto& [role, keys] : by_role) {
    for (const std::string& key : keys) {
      // The guess at a lone dimension's role may be wrong.
      const bool sized = role == DimensionRole::kSpace || role == DimensionRole::kLength;
      if (keys.size() > 1 || !sized)
        groups.push_back({sized ? role : DimensionRole::kLength, {key}});
    }
  }
  return groups;
}

bool Inputs::Generates(ElementType::Kind kind) const {
  return std::ranges::any_of(inputs_, [&](const Input& input) {
    return input.IsGenerated() && FindElementType(input.tensor.elem_type())->kind == kind;
  });
}

bool Inputs::GeneratesAny() const { return std::ranges::any_of(inputs_, &Input::IsGenerated); }

std::vector<std::string> Inputs::GeneratedNames() const {
  return {std::from_range,
          inputs_ | std::views::filter(&Input::IsGenerated) | std::views::transform(&Input::name)};
}

Sizes Inputs::ShapeOf(const Input& input, const Guess& guess) const {
  Sizes shape;
  for (const Dimension& dimension : input.dimensions) {
    const int64_t size = SizeOf(dimension, guess);
    const bool sums = size == 0 && dimension.role == DimensionRole::kTotalLength && !dimension.size;
    shape.push_back(sums ? TotalLength(guess) : size);
  }
  return shape;
}

int64_t Inputs::SizeOf(const Dimension& dimension, const Guess& guess) const {
  if (dimension.size) return *dimension.size;
  for (const auto* sizes : {&settled_, &implied_, &guess.sizes}) {
    if (const auto found = sizes->find(dimension.key); found != sizes->end()) return found->second;
  }
  return 1;
}

std::optional<int64_t> Inputs::FirstSize(const Guess& guess, DimensionRole role, bool past) const {
  for (const Input& input : inputs_) {
    for (const Dimension& dimension : input.dimensions) {
      const bool fits = dimension.role == role && dimension.key.starts_with("past") == past;
      if (fits && !dimension.key.empty()) return SizeOf(dimension, guess);
    }
  }
  return std::nullopt;
}

int64_t Inputs::TotalLength(const Guess& guess) const {
  return FirstSize(guess, DimensionRole::kLength).value_or(1) +
         FirstSize(guess, DimensionRole::kLength, /*past=*/true).value_or(0);
}

Interval Inputs::IntervalOf(const Input& input, const Guess& guess) const {
  static const RE2 rate(R"((?i)^(sr|fs)$|sampl\w*rate)");
  static const RE2 factor(R"((?i)scale|speed|ratio|temperature|thresh)");
  static const RE2 mask(R"((?i)mask)");
  static const RE2 length(R"((?i)(^|[^a-z])len(s|gths?)?($|[^a-z]))");
  static const RE2 size(R"((?i)(size|shape)s?$)");
  const Value blank{input.tensor.elem_type(), ShapeOf(input, guess)};
  const bool few = blank.count() <= kFewElements;
  if (blank.count() == 1 && RE2::PartialMatch(input.name, rate)) return Exactly(16000);
  if (blank.Holds(ElementType::Kind::kFloat) || blank.Holds(ElementType::Kind::kComplex)) {
    if (few && RE2::PartialMatch(input.name, factor)) return {0.5, 1};
    return guess.positive_floats ? Interval{0.1, 1} : Interval{-1, 1};
  }
  if (guess.integers == Guess::Integers::kZero) return Exactly(0);
  if (guess.integers == Guess::Integers::kOne) return Exactly(1);
  if (RE2::PartialMatch(input.name, mask)) return Exactly(1);
  if (input.table_rows) return {0, static_cast<double>(*input.table_rows - 1)};
  if (blank.type == kBool) return blank.count() == 1 ? Exactly(1) : Interval{0, 1};
  if (guess.integers == Guess::Integers::kZeroOrOne) return {0, 1};
  const std::optional<int64_t> steps = FirstSize(guess, DimensionRole::kLength);
  if (steps && RE2::PartialMatch(input.name, length)) return Exactly(*steps);
  const std::optional<int64_t> side = FirstSize(guess, DimensionRole::kSpace);
  if (side && few && RE2::PartialMatch(input.name, size)) return Exactly(*side);
  if (blank.element().bits <= 8)
    return blank.type == kUint8 ? Interval{0, 255} : Interval{-128, 127};
  // Neither a divisor of zero nor a shape of millions.
  return few ? Interval{2, 4} : Interval{1, 100};
}

Expected<Value> Inputs::Generate(const Input& input, const onnx::TypeProto& type,
                                 const Guess& guess, uint64_t seed) const {
  if (type.has_optional_type()) {
    Value content = TRY(Generate(input, type.optional_type().elem_type(), guess, seed));
    content.optional = true;
    return content;
  }
  const int32_t element = input.tensor.elem_type();
  if (type.has_sequence_type()) {
    Value sequence{.type = element, .kind = Value::Kind::kSequence};
    for (int64_t index = 0; index < kContainerLength; ++index) {
      sequence.elements.push_back(
          TRY(Generate(input, type.sequence_type().elem_type(), guess, (seed << 16) + index)));
    }
    return sequence;
  }
  const Sizes shape = type.has_map_type() ? Sizes{kContainerLength} : ShapeOf(input, guess);
  TRY(WithContext(std::format("input '{}'", input.name),
                  CheckTensorSize(element, shape, limits::kActivationBytes)));
  Value tensor = input.fill ? Repeat(*input.fill, shape)
                            : GenerateTensor(element, shape, IntervalOf(input, guess), seed);
  return type.has_map_type() ? MakeMap(MapKeys(type.map_type().key_type()), tensor) : tensor;
}

Expected<std::vector<Value>> Inputs::Make(const Guess& guess) const {
  std::vector<Value> values;
  values.reserve(inputs_.size());
  for (const Input& input : inputs_) {
    const uint64_t seed = (uint64_t{guess.seed} << 24) + values.size() + 1;
    values.push_back(input.given ? *input.given
                                 : TRY(Generate(input, input.info->type(), guess, seed)));
  }
  return values;
}

std::vector<std::string> Inputs::Notes(const Guess& guess) const {
  std::vector<std::string> described;
  for (const Input& input : inputs_) {
    if (!input.IsGenerated()) continue;
    std::string text =
        std::format("{} {} {}", Shorten(input.name, 60), ElementTypeName(input.tensor.elem_type()),
                    FormatShape(ShapeOf(input, guess)));
    if (input.tensor.elem_type() != kString) {
      const auto [low, high] = IntervalOf(input, guess);
      text += low == high ? std::format(" = {}", low) : std::format(" from {} to {}", low, high);
    }
    described.push_back(std::move(text));
  }
  if (const size_t count = described.size(); count > kInputsShown + 1) {
    described.resize(kInputsShown);
    described.push_back(std::format("and {} more", count - kInputsShown));
  }
  std::vector<std::string> notes = conversions_;
  if (!described.empty()) notes.push_back("generated inputs: " + Join(described, "; "));

  std::vector<std::string> chosen;
  for (const auto& [key, size] : guess.sizes) {
    if (!key.contains('\n')) {
      chosen.push_back(std::format("{}={}", key, size == 0 ? TotalLength(guess) : size));
    }
  }
  if (!guess.sizes.empty()) {
    notes.push_back(std::format("chose {}; set the real ones with --shape",
                                chosen.size() == guess.sizes.size()
                                    ? "the sizes " + Shorten(Join(chosen), 200)
                                    : "the sizes that the model leaves open"));
  }
  return notes;
}

}  // namespace opgrid
