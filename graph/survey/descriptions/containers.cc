// Control flow, and operators of sequences, optionals and strings.

#include <onnx/defs/attr_proto_util.h>
#include <onnx/defs/parser.h>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

void SetBody(NodeSketch& s, const std::string& name, const std::string& text) {
  onnx::GraphProto body;
  s.Require(onnx::OnnxParser::Parse(body, text.c_str()).IsOK());
  s.SetProto(onnx::MakeAttribute(name, body));
}

void If(NodeSketch& s) {
  const bool is_true = s.Word("branch", "then|else") == "then";
  s.Feed("data", s.Random(kFloat32, {1, 8, 6, 10}, {-4, 4}));
  s.Input(s.Tensor(kBool, {1}, [&](size_t) { return is_true ? 1 : 0; }),
          s.Word("condition", "fed|constant") == "constant");
  SetBody(s, "then_branch", "taken () => (float[1,8,6,10] a) { a = Relu(data) }");
  SetBody(s, "else_branch", "other () => (float[1,8,6,10] b) { b = Sigmoid(data) }");
}

void Loop(NodeSketch& s) {
  const bool gathers = s.Yes("scan output", "no|yes");
  s.Input(s.Scalar(kInt64, 3), s.Word("trip count", "constant|fed") == "constant");
  s.Constant(s.Scalar(kBool, 1));
  s.Input(s.Random(kFloat32, {6, 10}, {-4, 4}));
  SetBody(
      s, "body",
      std::format("body (int64 trip, bool goes, float[6,10] a) => (bool goes_on, float[6,10] b{})"
                  "{{ goes_on = Identity(goes) b = Add(a, a) {} }}",
                  gathers ? ", float[6,10] c" : "", gathers ? "c = Relu(b)" : ""));
  s.Outputs(gathers ? "yy" : "y");
}

void Scan(NodeSketch& s) {
  s.Require(s.opset() > 8);
  s.Input(MovedData(s, {10}));
  s.Input(MovedData(s, {6, 10}));
  s.Set("num_scan_inputs", 1);
  s.Vary("scan_input_directions", "absent|[1]");
  SetBody(s, "body",
          "body (float[10] sum, float[10] row) => (float[10] next, float[10] each)"
          "{ next = Add(sum, row) each = Relu(next) }");
  s.Outputs("yy");
}

Value Sequence(Sketch& s) {
  Value sequence{.type = s.Type(), .kind = Value::Kind::kSequence};
  for (int index = 0; index < 3; ++index) sequence.elements.push_back(MovedData(s, {6, 10}));
  return sequence;
}

void OfSequence(NodeSketch& s) {
  s.AllowWeakness();
  s.Input(Sequence(s));
  if (s.op() == "SequenceInsert") s.Input(MovedData(s, {6, 10}));
  if (s.Has("position")) s.Vary("position", "1|-1");
  if (s.op() == "ConcatFromSequence") s.Vary("axis", "0|-1");
  if (s.op() == "SequenceMap")
    SetBody(s, "body", "body (float[6,10] a) => (float[6,10] b) { b = Relu(a) }");
}

void SequenceConstruct(NodeSketch& s) {
  for (Value& element : Sequence(s).elements) s.Input(std::move(element));
}

void SequenceEmpty(NodeSketch& s) {
  s.Feed("data", MovedData(s, {6, 10}));
  s.Nodes("sequence = SequenceInsert(y0, data)");
}

void SplitToSequence(NodeSketch& s) {
  s.Input(MovedData(s, {6, 10}));
  s.Vary("axis", "0|1");
  s.Vary("split", "absent|2");
}

void OfOptional(NodeSketch& s) {
  s.AllowWeakness();
  Value value = MovedData(s, {6, 10});
  value.optional = s.op() != "Optional";
  s.Input(std::move(value));
}

void OfStrings(NodeSketch& s) {
  s.Input(s.Data({12}));
  if (s.op() == "StringConcat") s.Input(s.Data({12}));
  if (s.op() == "RegexFullMatch") s.Set("pattern", ".*a.*");
  if (s.op() != "StringSplit") return;
  s.Set("delimiter", "a");
  s.Outputs("yy");
}

void StringNormalizer(NodeSketch& s) {
  // The default locale need not be installed.
  s.Set("locale", "C");
  s.Set("is_case_sensitive", 1);
  s.Vary("case_change_action", "UPPER|LOWER");
  s.Vary("stopwords", R"(absent|["the","is"])");
  s.Input(s.Data({12}));
}

void ImageDecoder(NodeSketch& s) {
  constexpr std::string_view kTwoPixels = "P6 2 1 255 abcxyz";
  s.Input(s.Tensor(kUint8, {std::ssize(kTwoPixels)}, [&](size_t at) { return kTwoPixels[at]; }));
}

void TfIdf(NodeSketch& s) {
  s.Input(s.Random(s.Type(), {2, 20}, {1, 4}));
  s.Set("mode", "TF");
  s.Set("min_gram_length", 1);
  s.Set("max_gram_length", 2);
  s.Vary("max_skip_count", "0|1");
  s.Set("ngram_counts", {0, 2});
  s.Set("ngram_indexes", {0, 1, 2, 3});
  s.Set("pool_int64s", {1, 2, 1, 2, 3, 4});
}

}  // namespace

std::span<const OperatorDescription> DescribeContainers() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"If", If, Use::kRare},
      {"Loop", Loop, Use::kRare},
      {"Scan", Scan, Use::kRare},
      {"ConcatFromSequence SequenceAt SequenceErase SequenceInsert SequenceLength SequenceMap",
       OfSequence, Use::kRare},
      {"SequenceConstruct", SequenceConstruct, Use::kRare},
      {"SequenceEmpty", SequenceEmpty, Use::kRare},
      {"SplitToSequence", SplitToSequence, Use::kRare},
      {"Optional OptionalGetElement OptionalHasElement", OfOptional, Use::kRare},
      {"RegexFullMatch StringConcat StringSplit", OfStrings, Use::kRare},
      {"StringNormalizer", StringNormalizer, Use::kRare},
      {"ImageDecoder", ImageDecoder, Use::kRare},
      {"TfIdfVectorizer", TfIdf, Use::kRare},
  });
  return kTable;
}

}  // namespace opgrid
