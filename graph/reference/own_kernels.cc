#include "graph/reference/own_kernels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "graph/reference/equivalents.h"
#include "graph/reference/windows.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// A shape seen as [outer, length, inner] around one axis.
struct Around {
  size_t outer, length, inner;
};

std::optional<Around> SplitAt(const Sizes& shape, int64_t axis) {
  if (axis < -std::ssize(shape) || axis >= std::ssize(shape)) return std::nullopt;
  const auto at = (axis < 0 ? shape.end() : shape.begin()) + axis;
  return Around{std::reduce(shape.begin(), at, size_t{1}, std::multiplies()),
                static_cast<size_t>(*at),
                std::reduce(at + 1, shape.end(), size_t{1}, std::multiplies())};
}

std::optional<Value> BitCast(const Fragment& fragment) {
  Value value = InputOf(fragment, 0);
  const ElementType* to =
      FindElementType(static_cast<int32_t>(IntAttribute(fragment.nodes[0], "to")));
  if (to == nullptr || to->bits != value.element().bits) return std::nullopt;
  value.type = to->code;
  return value;
}

std::optional<Value> CumProd(const Fragment& fragment) {
  const Value x = InputOf(fragment, 0);
  const Value axis = InputOf(fragment, 1);
  if (axis.count() != 1) return std::nullopt;
  const auto around = SplitAt(x.shape, static_cast<int64_t>(axis.At(0)));
  if (!around) return std::nullopt;
  const bool exclusive = IntAttribute(fragment.nodes[0], "exclusive") != 0;
  const bool reverse = IntAttribute(fragment.nodes[0], "reverse") != 0;
  const auto [outer, length, inner] = *around;
  std::vector<Number> products(x.count());
  for (size_t line = 0; line < outer * inner; ++line) {
    Number product = 1;
    for (size_t step = 0; step < length; ++step) {
      const size_t at =
          (line / inner * length + (reverse ? length - 1 - step : step)) * inner + line % inner;
      products[at] = exclusive ? product : product * x.At(at);
      product *= x.At(at);
      // The specification does not say what an integer overflow gives.
      if (!x.IsFloat() && std::abs(product) >= std::ldexp(1.0, x.element().bits - 1)) return {};
    }
  }
  return MakeTensor(x.type, x.shape, [&](size_t at) { return products[at]; });
}

std::optional<Value> TensorScatter(const Fragment& fragment) {
  const Value cache = InputOf(fragment, 0);
  const Value update = InputOf(fragment, 1);
  const Value starts = InputOf(fragment, 2);
  const int64_t axis = IntAttribute(fragment.nodes[0], "axis", -2);
  const auto whole = SplitAt(cache.shape, axis);
  const auto part = SplitAt(update.shape, axis);
  if (!whole || !part || whole->outer != part->outer || whole->inner != part->inner ||
      cache.count() == 0 || cache.element().bits < 8 || update.type != cache.type ||
      (starts.count() > 0 && starts.shape != Sizes{cache.shape[0]})) {
    return std::nullopt;
  }
  const bool circular = StringAttribute(fragment.nodes[0], "mode") == "circular";
  const size_t row = whole->inner * cache.element().bits / 8;
  std::string data(cache.data.view);
  for (size_t at = 0; at < part->outer * part->length; ++at) {
    const size_t outer = at / part->length;
    const Number start = starts.count() == 0 ? 0 : starts.At(outer * starts.count() / whole->outer);
    if (start < 0) return std::nullopt;
    const size_t place = static_cast<size_t>(start) + at % part->length;
    if (place >= whole->length && !circular) return std::nullopt;
    std::memcpy(&data[(outer * whole->length + place % whole->length) * row],
                &update.data.view[at * row], row);
  }
  return Value{cache.type, cache.shape, Bytes::Own(std::move(data))};
}

/// Bilinear, with zeros outside the plane.
double Sample(const double* plane, int64_t height, int64_t width, double y, double x) {
  double sum = 0;
  for (const double row : {std::floor(y), std::floor(y) + 1}) {
    for (const double column : {std::floor(x), std::floor(x) + 1}) {
      const bool inside = row >= 0 && row < static_cast<double>(height) && column >= 0 &&
                          column < static_cast<double>(width);
      if (!inside) continue;
      sum += plane[static_cast<int64_t>(row) * width + static_cast<int64_t>(column)] *
             (1 - std::abs(y - row)) * (1 - std::abs(x - column));
    }
  }
  return sum;
}

/// In two spatial dimensions.
std::optional<Value> DeformConv(const Fragment& fragment) {
  const std::vector<Window> windows = WindowsOf(fragment);
  if (windows.size() != 2) return std::nullopt;
  const Window& down = windows[0];
  const Window& across = windows[1];
  const Sizes x_shape = InputOf(fragment, 0).shape;
  const Sizes w_shape = InputOf(fragment, 1).shape;
  const auto numbers = [&](int slot) { return Numbers(InputOf(fragment, slot)); };
  const std::vector<double> x = numbers(0), w = numbers(1), offsets = numbers(2), bias = numbers(3),
                            mask = numbers(4);
  const int64_t groups = IntAttribute(fragment.nodes[0], "group", 1);
  const int64_t offset_groups = IntAttribute(fragment.nodes[0], "offset_group", 1);
  const int64_t batch = x_shape[0], channels = x_shape[1], maps = w_shape[0];
  const int64_t taps = down.kernel * across.kernel, places = down.places * across.places;
  const int64_t samples = batch * offset_groups * taps * places;
  if (w_shape.size() != 4 || groups < 1 || offset_groups < 1 || w_shape[1] * groups != channels ||
      maps % groups != 0 || channels % offset_groups != 0 || std::ssize(offsets) != 2 * samples ||
      (!mask.empty() && std::ssize(mask) != samples) ||
      (!bias.empty() && std::ssize(bias) != maps)) {
    return std::nullopt;
  }

  std::vector<double> y(batch * maps * places);
  for (int64_t at = 0; at < batch * channels * taps * places; ++at) {
    const int64_t place = at % places, tap = at / places % taps, plane = at / places / taps;
    const int64_t image = plane / channels, channel = plane % channels;
    const int64_t field = (image * offset_groups + channel * offset_groups / channels) * taps + tap;
    const int64_t row =
        place / across.places * down.stride - down.before + tap / across.kernel * down.dilation;
    const int64_t column = place % across.places * across.stride - across.before +
                           tap % across.kernel * across.dilation;
    const double sample =
        Sample(&x[plane * down.length * across.length], down.length, across.length,
               static_cast<double>(row) + offsets[2 * field * places + place],
               static_cast<double>(column) + offsets[(2 * field + 1) * places + place]) *
        (mask.empty() ? 1 : mask[field * places + place]);
    const int64_t first = channel / w_shape[1] * (maps / groups);
    for (int64_t map = first; map < first + maps / groups; ++map) {
      y[(image * maps + map) * places + place] +=
          sample * w[(map * w_shape[1] + channel % w_shape[1]) * taps + tap];
    }
  }
  return MakeTensor(
      InputOf(fragment, 0).type, {batch, maps, down.places, across.places},
      [&](size_t at) { return y[at] + (bias.empty() ? 0 : bias[at / places % maps]); });
}

}  // namespace

std::optional<Value> RunOwnKernel(const Fragment& fragment) {
  const auto is_numeric = [](const Operand& operand) { return operand.value.IsNumeric(); };
  if (!std::ranges::all_of(fragment.operands, is_numeric)) return std::nullopt;
  const std::string_view op = StandardOp(fragment.nodes[0]);
  if (op == "BitCast") return BitCast(fragment);
  if (op == "CumProd") return CumProd(fragment);
  if (op == "DeformConv") return DeformConv(fragment);
  if (op == "TensorScatter") return TensorScatter(fragment);
  return std::nullopt;
}

}  // namespace opgrid
