// STFT(signal, step, window)  =>  Conv(signal, sines and cosines times the window, strides=step)
// DFT(x)                      =>  MatMul(x, sines and cosines)
//
// The shapes and lengths must be fixed. It takes more arithmetic than a fast transform does.

#include <cmath>
#include <numbers>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr int64_t kMostWaveEntries = int64_t{1} << 24;

/// A row for each sample and each of its `parts`, which are real and imaginary. A column for each
/// part of each bin. Samples from `length` on count for nothing.
Expected<Term> MakeWaves(const Term& like, int64_t samples, int64_t parts, int64_t length,
                         int64_t bins, bool is_inverse) {
  if (samples * parts * bins * 2 > kMostWaveEntries) {
    return Invalid("its matrix would have over {} entries", kMostWaveEntries);
  }
  const double turn = (is_inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
  const double gain = is_inverse ? 1 / static_cast<double>(length) : 1;
  return like.Table({samples * parts, bins * 2}, [&](int64_t at) {
    const int64_t row = at / (bins * 2);
    const int64_t sample = row / parts;
    if (sample >= length) return 0.0;
    const double angle = turn * static_cast<double>(sample * (at / 2 % bins) % length);
    if (row % parts == at % 2) return gain * std::cos(angle);
    return gain * std::sin(at % 2 == 1 ? angle : -angle);
  });
}

Expected<> TransformFrames(Replacement& with, const Term& signal) {
  const NodeDraft stft(with);
  const int64_t step = TRY(stft.Integers("frame_step")).at(0);
  const int64_t length =
      stft.Gives("window") ? TRY(with.SizeOf(2, 0)) : TRY(stft.Integers("frame_length")).at(0);
  const int64_t bins = TRY(stft.Integers("onesided")).at(0) != 0 ? length / 2 + 1 : length;
  const int64_t batch = signal.size(0);
  const int64_t parts = signal.count() / batch / signal.size(1);
  Term kernels = TRY(MakeWaves(signal, length, parts, length, bins, false))
                     .Reshape({length, parts, 1, bins * 2})
                     .Transpose({3, 1, 2, 0});
  if (stft.Gives("window")) kernels = kernels * InputTerm(with, 2).Reshape({1, 1, 1, length});
  NodeDraft conv(with, "Conv",
                 signal.Reshape({batch, 1, signal.size(1), parts}).MoveAxis(3, 1).name());
  conv.SetInput(1, kernels.name());
  WriteWindows(conv, {{}, {.kernel = length, .stride = step}});
  const Term frames = Term(with, conv.Add()[0]).Transpose({0, 2, 3, 1});
  // ONNX infers another shape where `onesided` is left to its default.
  with.Give(0, frames.Reshape({batch, frames.size(2), bins, 2}).name());
  return {};
}

}  // namespace

Expected<> FourierToMatMul(Replacement& with) {
  const Term x = TRY(FixedFloatInput(with));
  with.RestrictToFiniteValues();
  if (with.node().op_type() == "STFT") return TransformFrames(with, x);

  const NodeDraft dft(with);
  const bool is_inverse = IntAttribute(with.node(), "inverse") != 0;
  const bool is_halved = IntAttribute(with.node(), "onesided") != 0;
  const bool gives_reals = is_inverse && is_halved;
  const Sizes written = TRY(dft.Integers("axis"));
  const int64_t axis = TRY(with.AxisOf(0, written.empty() ? -2 : written[0]));
  const int64_t samples = x.size(axis);
  const int64_t usual = gives_reals ? 2 * (samples - 1) : samples;
  const int64_t length = with.HasInput(1) ? TRY(dft.Integers("dft_length")).at(0) : usual;
  const int64_t bins = is_halved && !is_inverse ? length / 2 + 1 : length;

  Sizes shape = x.shape();
  const int64_t parts = shape.back();
  const int64_t outer = Product(std::span(shape).first(axis));
  const int64_t inner = x.count() / outer / samples / parts;
  const Term rows = x.Reshape({outer, samples, inner, parts})
                        .MoveAxis(1, 2)
                        .Reshape({outer * inner, samples * parts});
  Term waves = TRY(MakeWaves(x, samples, parts, length, bins, is_inverse));
  if (gives_reals) {
    // A bin stands for its mirror image too, unless it is its own.
    waves = waves.Slice(1, 0, 2 * bins, 2) * x.Table({samples * parts, 1}, [&](int64_t row) {
      const int64_t twice = row / parts * 2;
      return twice > length ? 0 : twice % length == 0 ? 1 : 2;
    });
  }
  shape[axis] = bins;
  shape.back() = gives_reals ? 1 : 2;
  return rows.Call("MatMul", {waves})
      .Reshape({outer, inner, bins, shape.back()})
      .MoveAxis(2, 1)
      .Reshape(shape)
      .Give();
}

}  // namespace opgrid
