// One libFuzzer target for each parser of ours. tests/fuzz/run picks one with $OPGRID_FUZZ_TARGET.
#include <cstdlib>
#include <map>
#include <string_view>

#include "shared/models/model_file.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"
#include "shared/sources/input_flags.h"
#include "shared/sources/npy.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

/// Whatever a parser accepts must come back the same from a .pb file.
void RoundTrip(const Value& value, const onnx::TypeProto& type) {
  const std::string bytes = SerializeValue(value, type, "x");
  const Expected<Value> again = ParseValue(bytes, type);
  Require(again && SerializeValue(*again, type, "x") == bytes);
  DescribeElements(value);
}

void FuzzShape(std::string_view text) {
  const Expected<v1::Shape> shape = ParseShape(text);
  if (!shape) return;
  const std::string printed = FormatShape(shape->sizes());
  Require(FormatShape(ParseShape(printed).value().sizes()) == printed);
}

void FuzzNpy(std::string_view bytes) {
  if (const Expected<Value> tensor = ParseNpy(bytes)) RoundTrip(*tensor, TypeOf(*tensor));
}

void FuzzValue(std::string_view bytes) {
  const Value sequence{.kind = Value::Kind::kSequence};
  for (const Value& like : {Value(), sequence, Value{.optional = true}, MakeMap({kInt64}, {})}) {
    if (const auto value = ParseValue(bytes, TypeOf(like))) RoundTrip(*value, TypeOf(like));
  }
}

void FuzzSparse(std::string_view bytes) {
  onnx::SparseTensorProto sparse;
  if (!sparse.ParseFromString(bytes)) return;
  // A few bytes may rightly stand for gigabytes of zeros.
  if (CountElements(sparse.dims()).value_or(0) > 1 << 20) return;
  if (const auto dense = FromProto(sparse)) RoundTrip(*dense, TypeOf(*dense));
}

void FuzzModel(std::string_view bytes) {
  Expected<onnx::ModelProto> model = ParseModel(bytes);
  if (!model) return;
  for (const auto& node : model->graph().node()) Reads(node);
  for (const onnx::TensorProto* tensor : AllTensors(*model)) {
    const auto part = FindExternalPart(*tensor).value_or(std::nullopt);
    Require(!part || !(part->location.starts_with('/') || part->location.starts_with("../")));
    if (const auto value = FromProto(*tensor)) DescribeElements(*value);
  }
}

}  // namespace
}  // namespace opgrid

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace opgrid;
  static const std::map<std::string_view, void (*)(std::string_view)> targets = {
      {"model", FuzzModel},
      {"npy", FuzzNpy},
      {"shape", FuzzShape},
      {"sparse", FuzzSparse},
      {"value", FuzzValue}};
  static const auto target = targets.at(std::getenv("OPGRID_FUZZ_TARGET"));
  target({data, size});
  return 0;
}
