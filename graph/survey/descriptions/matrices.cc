// Matrix products, and what is made of them: recurrent layers, attention and transforms.

#include <algorithm>
#include <map>
#include <ranges>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

void MatMul(NodeSketch& s) {
  s.Word("values", "ordinary;;large");
  const int64_t rank = s.Number("rank", "3|2|4;5;1");
  const std::string second =
      s.Word("second input", "a matrix|of the same rank;a vector;of the same rank, broadcast");
  const std::string constant = s.Word("constant input", "second|none;first");
  const int64_t inner = s.Size("inner size", "16;1|8200;3|2050|33000");
  const int64_t columns = s.Size("columns", "12;1|8200;2050|33000");
  Sizes left = {s.Size("batch", "1;2;33"), 3, 4};
  left.resize(std::max<int64_t>(rank - 2, 0));
  Sizes right = second.starts_with("of the same rank") ? left : Sizes();
  if (second.ends_with("broadcast")) std::ranges::fill(right, 1);
  if (rank > 1) left.push_back(s.Size("rows", "6;1;2050|8200"));
  left.push_back(inner);
  right.push_back(inner);
  if (second != "a vector") right.push_back(columns);
  s.Input(s.Data(left), constant == "first");
  s.Input(s.Weights(right, inner), constant == "second");
}

void Gemm(NodeSketch& s) {
  s.Word("values", "ordinary;;large");
  const int64_t rows = s.Size("rows", "1|6;;2050");
  const int64_t inner = s.Size("inner size", "16;8200;1|33000");
  const int64_t columns = s.Size("columns", "12;1|8200;33000");
  s.Input(s.Data(s.Vary("transA", "0|1") == 1 ? Sizes{inner, rows} : Sizes{rows, inner}));
  const bool is_transposed = s.Vary("transB", "1|0") == 1;
  s.Weight(s.Weights(is_transposed ? Sizes{columns, inner} : Sizes{inner, columns}, inner));
  const std::map<std::string, Sizes> biases = {{"a vector", {columns}},
                                               {"a matrix", {rows, columns}},
                                               {"a column", {rows, 1}},
                                               {"a scalar", {}}};
  const std::string bias = s.Word("bias", "a vector|none|a matrix;a scalar;a column");
  if (bias != "none") s.Weight(s.Weights(biases.at(bias)));
}

void Einsum(NodeSketch& s) {
  s.Word("values", "ordinary;;large");
  const std::string equation = s.Vary(
      "equation",
      "bij,bjk->bik;bhid,bhjd->bhij|bchw,kc->bkhw|bij->bji|bij->bi|i,j->ij|ij,jk;ii->i|bi,bi->b");
  const std::map<char, int64_t> sizes = {{'b', 2}, {'c', 8}, {'d', 16}, {'h', 3},
                                         {'i', 6}, {'j', 5}, {'k', 12}, {'w', 10}};
  const std::string inputs = equation.substr(0, equation.find('-'));
  for (const auto letters : std::views::split(inputs, ',')) {
    const auto size_of = [&](char letter) { return sizes.at(letter); };
    s.Input(s.Data({std::from_range, std::views::transform(letters, size_of)}, {-1, 1}));
  }
}

void Det(NodeSketch& s) {
  const int64_t size = s.Size("size", "3|2;;5");
  s.Input(s.Data({4, size, size}));
}

void Recurrent(NodeSketch& s) {
  const bool is_lstm = s.op() == "LSTM";
  const int64_t gates = is_lstm ? 4 : (s.op() == "GRU" ? 3 : 1);
  const int64_t ways =
      s.Vary("direction", "forward|bidirectional;reverse") == "bidirectional" ? 2 : 1;
  const int64_t steps = s.Size("steps", "5;1;65");
  const int64_t batch = s.Size("batch", "1|2");
  const int64_t hidden = s.Size("hidden_size", "16;5;260");
  constexpr int64_t kFeatures = 8;
  s.Set("hidden_size", hidden);
  s.Leave("layout");
  s.Leave("input_forget");
  s.Word("values", "ordinary;;large");
  s.Input(s.Data({steps, batch, kFeatures}, {-1, 1}));
  s.Weight(s.Weights({ways, gates * hidden, kFeatures}, kFeatures));
  s.Weight(s.Weights({ways, gates * hidden, hidden}, hidden));
  s.Yes("bias", "yes;no") ? s.Weight(s.Weights({ways, 2 * gates * hidden}, 9)) : s.NoInput();
  if (s.Yes("sequence_lens", "no;;yes")) {
    s.Constant(s.Random(kInt32, {batch}, {1, static_cast<double>(steps - 1)}));
  } else {
    s.NoInput();
  }
  const std::string state = s.Word("initial state", "none|fed;constant");
  for (int index = 0; index < (is_lstm ? 2 : 1); ++index) {
    state == "none" ? s.NoInput()
                    : s.Input(s.Data({ways, batch, hidden}, {-1, 1}), state == "constant");
  }
  if (is_lstm && s.Yes("peepholes", "no;;yes")) s.Weight(s.Weights({ways, 3 * hidden}, 9));
  const std::string outputs = s.Word("outputs", "all;the sequence|the last state");
  s.Outputs(outputs == "all" ? (is_lstm ? "yyy" : "yy") : (outputs == "the sequence" ? "y" : "-y"));
}

void Attention(NodeSketch& s) {
  const bool has_heads_axis = s.Number("rank", "4|3") == 4;
  const int64_t key_heads = s.Number("key heads", "4|2");
  const auto shape = [&](int64_t heads) {
    return has_heads_axis ? Sizes{1, heads, 6, 8} : Sizes{1, 6, heads * 8};
  };
  if (!has_heads_axis) s.Set("q_num_heads", 4);
  if (!has_heads_axis) s.Set("kv_num_heads", key_heads);
  s.Leave("qk_matmul_output_mode");
  s.Vary("scale", "absent;0.5");
  s.Input(s.Data(shape(4), {-1, 1}));
  s.Input(s.Data(shape(key_heads), {-1, 1}));
  s.Input(s.Data(shape(key_heads)));
  if (s.Yes("mask", "no|yes")) s.Input(s.Random(s.Type(), {6, 6}, {-4, 0}));
}

void LinearAttention(NodeSketch& s) {
  s.Set("q_num_heads", 2);
  s.Set("kv_num_heads", 2);
  s.Set("update_rule", "linear");
  for (int index = 0; index < 3; ++index) s.Input(s.Data({1, 6, 16}, {-1, 1}));
  s.Outputs("yy");
}

void RotaryEmbedding(NodeSketch& s) {
  const int64_t rotated = s.Vary("rotary_embedding_dim", "0|4");
  const int64_t half = (rotated == 0 ? 8 : rotated) / 2;
  const bool has_positions = s.Yes("position_ids", "no|yes");
  const Sizes cache = has_positions ? Sizes{20, half} : Sizes{1, 6, half};
  s.Input(s.Data({1, 4, 6, 8}));
  s.Weight(s.Random(s.Type(), cache, {-1, 1}));
  s.Weight(s.Random(s.Type(), cache, {-1, 1}));
  if (has_positions) s.Input(s.Random(kInt64, {1, 6}, {0, 19}));
}

void Fourier(NodeSketch& s) {
  const int64_t parts = s.Word("input", "real|complex") == "real" ? 1 : 2;
  s.Input(s.Data({1, s.Size("length", "16|10;;400"), parts}, {-1, 1}));
  s.Set("axis", 1);
}

void ShortTimeFourier(NodeSketch& s) {
  const int64_t frame = s.Size("frame", "16|10");
  s.Input(s.Data({1, 64, 1}, {-1, 1}));
  s.Set("frame_step", 8);
  if (s.Yes("window", "yes|no")) s.SetTensor("window", s.Random(s.Type(), {frame}, {0, 1}));
  s.Set("frame_length", frame);
}

}  // namespace

std::span<const OperatorDescription> DescribeMatrices() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"MatMul", MatMul},
      {"Gemm", Gemm},
      {"Einsum", Einsum},
      {"Det", Det, Use::kRare},
      {"GRU LSTM", Recurrent},
      {"RNN", Recurrent, Use::kRare},
      {"Attention", Attention, Use::kRare},
      {"LinearAttention", LinearAttention, Use::kRare},
      {"RotaryEmbedding", RotaryEmbedding, Use::kRare},
      {"DFT", Fourier, Use::kRare},
      {"STFT", ShortTimeFourier, Use::kRare},
  });
  return kTable;
}

}  // namespace opgrid
