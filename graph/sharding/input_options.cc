#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "graph/sharding/inputs.h"
#include "shared/base/text.h"
#include "shared/models/limits.h"
#include "shared/models/value_blobs.h"
#include "shared/models/value_proto.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

std::string DescribeDeclared(const onnx::TensorShapeProto& shape) {
  const auto describe = [](const auto& size) {
    if (size.has_dim_value() && size.dim_value() >= 0) return std::to_string(size.dim_value());
    return size.dim_param().empty() ? "?" : size.dim_param();
  };
  return std::format("[{}]", Join(shape.dim() | std::views::transform(describe)));
}

/// A float may be rounded, but an integer must stay what it is.
Expected<Value> Convert(const Value& tensor, int32_t type) {
  if (tensor.type == type) return tensor;
  const Value target{type};
  const auto is_real = [](const Value& value) {
    return value.IsNumeric() && !value.Holds(ElementType::Kind::kComplex);
  };
  if (!is_real(tensor) || !is_real(target)) {
    return Invalid("the model takes {}, not {}", DescribeType(target), DescribeType(tensor));
  }
  Value converted = MakeTensor(type, tensor.shape, [&](size_t index) {
    const Number number = tensor.At(index);
    return target.IsFloat() || (number >= -0x1p63L && number < 0x1p64L) ? number : 0;
  });
  for (size_t index = 0; index < tensor.count(); ++index) {
    const Number before = tensor.At(index);
    const Number after = converted.At(index);
    if (target.IsFloat() ? std::isfinite(before) != std::isfinite(after) : before != after) {
      return Invalid("the model takes {}, which cannot hold {}", DescribeType(target), before);
    }
  }
  return converted;
}

Expected<Value> ParseElement(const std::string& text, int32_t type) {
  if (type == kString) {
    std::string data;
    AppendString(data, text);
    return Value{kString, {}, Bytes::Own(std::move(data))};
  }
  const auto scalar = [&](int32_t from, Number number) {
    return Convert(MakeTensor(from, {}, [&](size_t) { return number; }), type);
  };
  if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) return scalar(kInt64, integer);
  if (double real = 0; absl::SimpleAtod(text, &real)) return scalar(kFloat64, real);
  if (bool truth = false; absl::SimpleAtob(text, &truth)) return scalar(kBool, truth ? 1 : 0);
  return Invalid("'{}' is not one number; give several with --input", text);
}

std::string_view FlagOf(const v1::InputOption& option) {
  if (option.has_shape()) return "--shape";
  return option.has_value() ? "--value" : "--input";
}

}  // namespace

Expected<> Inputs::SetShape(Input& input, const Sizes& shape) {
  TRY(CheckTensorSize(input.tensor.elem_type(), shape, limits::kActivationBytes));
  if (!input.tensor.has_shape()) input.dimensions.assign(shape.size(), {});
  const auto& declared = input.tensor.shape().dim();
  bool fits = shape.size() == input.dimensions.size();
  for (int axis = 0; fits && axis < declared.size(); ++axis) {
    const bool fixed = declared[axis].has_dim_value() && declared[axis].dim_value() >= 0;
    fits = !fixed || declared[axis].dim_value() == shape[axis];
  }
  if (!fits) {
    return Invalid("the model takes {}, not {}", DescribeDeclared(input.tensor.shape()),
                   FormatShape(shape));
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Dimension& dimension = input.dimensions[axis];
    dimension.size = shape[axis];
    if (!dimension.key.empty()) settled_.emplace(dimension.key, shape[axis]);
  }
  return {};
}

Expected<> Inputs::SetValue(Input& input, Value value) {
  const int32_t type = input.tensor.elem_type();
  if (input.info->type().has_optional_type()) value.optional = true;
  if (input.info->type().has_tensor_type()) {
    if (value.type != type) {
      conversions_.push_back(std::format("converted input '{}' from {} to {}", input.name,
                                         DescribeType(value), ElementTypeName(type)));
    }
    value = TRY(Convert(value, type));
    TRY(SetShape(input, value.shape));
  } else if (TypeOf(value).value_case() != input.info->type().value_case()) {
    return Invalid("the input is no tensor, so it needs a .pb file");
  }
  input.given = std::move(value);
  return {};
}

Expected<> Inputs::ApplyToInput(Input& input, const v1::InputOption& option,
                                const BlobStore& blobs) {
  if (option.has_shape()) {
    const Sizes shape(option.shape().sizes().begin(), option.shape().sizes().end());
    if (!input.given || input.given->shape == shape) return SetShape(input, shape);
    return Invalid("the file given with --input has the shape {}", DescribeShape(*input.given));
  }
  if (option.has_value()) {
    input.fill = TRY(ParseElement(option.value(), input.tensor.elem_type()));
    return {};
  }
  if (option.has_tensor()) return SetValue(input, TRY(LoadTensor(option.tensor(), blobs)));
  const Bytes message = TRY(blobs.PathOf(option.onnx_message()).and_then(ReadWhole));
  return SetValue(input, TRY(WithContext("the .pb file cannot be read",
                                         ParseValue(message.view, input.info->type()))));
}

std::vector<SampledInput> Inputs::DescribeForSamples() const {
  const Guess guess = FirstGuess();
  const auto is_open = [&](const Dimension& each) {
    return guess.sizes.contains(each.key) && each.role != DimensionRole::kBatch;
  };
  std::vector<SampledInput> described;
  described.reserve(inputs_.size());
  for (const Input& input : inputs_) {
    described.push_back({.name = input.name,
                         .type = &input.info->type(),
                         .shape = ShapeOf(input, guess),
                         .has_open_sizes = std::ranges::any_of(input.dimensions, is_open),
                         .knows_batch = !input.dimensions.empty() && !is_open(input.dimensions[0]),
                         .is_given = !input.IsGenerated()});
  }
  return described;
}

Expected<> Inputs::Take(const SampleValues& sample) {
  for (const auto& [name, value] : sample.values) {
    Input& input = *std::ranges::find(inputs_, name, &Input::name);
    const auto differs = [&](const auto& pair) {
      return std::get<0>(pair).size.value_or(std::get<1>(pair)) != std::get<1>(pair);
    };
    const std::string context = std::format("--samples: {}: input '{}'", sample.name, name);
    // The sizes of --shape hold too, and not only those of the file.
    if (input.dimensions.size() == value.shape.size() &&
        std::ranges::any_of(std::views::zip(input.dimensions, value.shape), differs)) {
      return Invalid("{}: the model takes {}, not {}", context,
                     FormatShape(ShapeOf(input, FirstGuess())), FormatShape(value.shape));
    }
    TRY(WithContext(context, SetValue(input, value)));
  }
  return {};
}

Expected<std::vector<Value>> Inputs::Exchange(std::vector<Value> first,
                                              const SampleValues& later) const {
  for (auto&& [input, value] : std::views::zip(inputs_, first)) {
    const auto own = later.values.find(input.name);
    if (own == later.values.end()) continue;
    const std::string context = std::format("--samples: {}: input '{}'", later.name, input.name);
    if (own->second.shape != value.shape || own->second.kind != value.kind) {
      return Invalid(
          "{}: its shape is {}, but that of the first sample is {}; a model is compiled "
          "for one shape",
          context, DescribeShape(own->second), DescribeShape(value));
    }
    const bool is_optional = value.optional;
    value = value.IsTensor() ? TRY(WithContext(context, Convert(own->second, value.type)))
                             : own->second;
    value.optional = is_optional;
  }
  return first;
}

Expected<> Inputs::Apply(const std::vector<v1::InputOption>& options, const BlobStore& blobs) {
  // Files go first, so that a shape can be checked against them.
  for (const bool shapes : {false, true}) {
    for (const v1::InputOption& option : options) {
      const auto input = std::ranges::find(inputs_, option.name(), &Input::name);
      if (option.has_shape() != shapes || input == inputs_.end() || option.name().empty() ||
          option.has_samples()) {
        continue;
      }
      TRY(WithContext(std::format("{} {}", FlagOf(option), option.name()),
                      ApplyToInput(*input, option, blobs)));
    }
  }
  for (const v1::InputOption& option : options) {
    const bool names_dimension = std::ranges::any_of(inputs_, [&](const Input& input) {
      return std::ranges::contains(input.tensor.shape().dim(), option.name(),
                                   &onnx::TensorShapeProto::Dimension::dim_param);
    });
    if (!option.has_shape() || !names_dimension) continue;
    if (std::ranges::contains(inputs_, option.name(), &Input::name)) continue;
    if (option.shape().sizes_size() != 1) {
      return Invalid("--shape {}: that is a dimension, so give it one size", option.name());
    }
    const int64_t size = option.shape().sizes(0);
    if (const int64_t known = settled_.emplace(option.name(), size).first->second; known != size) {
      return Invalid("--shape {}: another option makes it {}", option.name(), known);
    }
    for (Input& input : inputs_) {
      for (int axis = 0; axis < input.tensor.shape().dim_size(); ++axis) {
        if (input.tensor.shape().dim(axis).dim_param() != option.name()) continue;
        input.dimensions[axis].size = size;
      }
    }
  }
  return {};
}

}  // namespace opgrid
