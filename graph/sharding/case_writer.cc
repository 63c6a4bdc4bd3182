#include "graph/sharding/case_writer.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <cmath>

#include "graph/core/arithmetic.h"
#include "graph/sharding/traits.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/models/limits.h"
#include "shared/models/value_blobs.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

/// With more constants than this, a case keeps the large ones in files of their own.
constexpr uint64_t kMostEmbedded = uint64_t{1} << 30;
constexpr uint64_t kLarge = 1 << 20;

class BlobStream : public google::protobuf::io::CopyingOutputStream {
 public:
  explicit BlobStream(BlobWriter& writer) : writer_(writer) {}

  bool Write(const void* bytes, int size) override {
    outcome = writer_.Append({static_cast<const char*>(bytes), static_cast<size_t>(size)});
    return outcome.has_value();
  }

  Expected<> outcome;

 private:
  BlobWriter& writer_;
};

/// In pieces, so that memory does not hold the weights yet again.
Expected<std::string> PutModel(const onnx::ModelProto& model, const BlobStore& blobs) {
  const size_t size = model.ByteSizeLong();
  if (size < kLarge) return blobs.PutMessage(model);
  if (size > limits::kMessageBytes) {
    return Invalid("its case is past the limit of {} for an ONNX file",
                   FormatSize(limits::kMessageBytes));
  }
  BlobWriter writer = TRY(blobs.StartWriting());
  BlobStream stream(writer);
  google::protobuf::io::CopyingOutputStreamAdaptor adaptor(&stream, kLarge);
  if (!model.SerializeToZeroCopyStream(&adaptor) || !adaptor.Flush()) TRY(stream.outcome);
  return writer.Commit();
}

Expected<onnx::ModelProto> BuildModel(Fragment fragment, const BlobStore& blobs, v1::Trial& trial) {
  uint64_t embedded = 0;
  for (const Operand& operand : fragment.operands) {
    if (operand.constant) embedded += operand.value.data.view.size();
  }
  std::map<std::string, std::pair<std::string, size_t>> external;
  int constants = 0;
  for (Operand& operand : fragment.operands) {
    // A model's own names need not make file names.
    const std::string location =
        operand.constant ? std::format("constant_{}.data", constants++) : "";
    const size_t size = operand.value.data.view.size();
    if (embedded <= kMostEmbedded || size < kLarge) continue;
    if (!operand.constant || operand.value.type == kString || operand.sparse != nullptr) continue;
    v1::ExternalFile& file = *trial.add_external_files();
    file.set_location(location);
    file.set_digest(TRY(blobs.Put(std::exchange(operand.value.data, {}).view)));
    external[operand.name] = {location, size};
  }
  onnx::ModelProto model = ToModel(fragment, &Operand::constant);
  for (onnx::TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) {
    if (!external.contains(tensor.name())) continue;
    tensor.clear_raw_data();
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    const auto& [location, size] = external[tensor.name()];
    for (const auto& [key, value] :
         {std::pair("location", location), std::pair("length", std::to_string(size))}) {
      auto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
  }
  return model;
}

v1::OddInput FindOddInput(const v1::Trial& trial) {
  v1::OddInput oddest = trial.inputs().empty() ? v1::ODD_INPUT_NONE : v1::ODD_INPUT_UNSPECIFIED;
  for (const v1::NamedValue& input : trial.inputs()) {
    if (!input.value().has_tensor()) continue;
    const auto& shape = input.value().tensor().shape();
    if (shape.empty()) oddest = std::max(oddest, v1::ODD_INPUT_SCALAR);
    if (std::ranges::contains(shape, 0)) oddest = v1::ODD_INPUT_EMPTY;
  }
  return oddest;
}

std::string DataDigest(v1::Trial trial) {
  // Only what `opgrid shard` writes.
  trial.clear_precision();
  for (v1::ExpectedOutput& output : *trial.mutable_outputs()) {
    v1::ExpectedOutput bare;
    if (output.has_value()) *bare.mutable_value() = output.value();
    output = std::move(bare);
  }
  return DigestOf(trial.SerializeAsString());
}

}  // namespace

Expected<v1::ExpectedOutput> Expect(std::string_view name, const Datum& datum, double noise,
                                    const BlobStore& blobs) {
  v1::ExpectedOutput expected;
  expected.set_name(ValidUtf8(name));
  const Doubts& doubts = datum.doubts;
  if (datum.missing || doubts.invented) return expected;
  *expected.mutable_value() = TRY(StoreValue(datum.value(), blobs));
  expected.set_step(doubts.step);
  if (doubts.random) {
    expected.set_shape_only(true);
    if (doubts.shape) expected.set_fragile("random values decide its shape");
  } else if (doubts.fragile && !doubts.undecided.view.empty() && !doubts.shape) {
    expected.set_undecided(TRY(blobs.Put(doubts.undecided.view)));
  } else if (doubts.fragile) {
    expected.set_fragile(*doubts.fragile.cause);
  } else if (std::isinf(noise)) {
    expected.set_fragile("rounding errors alone change it beyond recognition on these inputs");
  }
  if (!doubts.random && std::isfinite(noise)) expected.set_noise(noise);
  return expected;
}

Expected<v1::Trial> WriteTrial(const CaseDraft& draft, const BlobStore& blobs,
                               const std::function<void(onnx::ModelProto&)>& finish) {
  const Fragment& fragment = draft.fragment;
  v1::Trial trial;
  trial.set_precision(draft.precision);
  onnx::ModelProto model = TRY(BuildModel(fragment, blobs, trial));
  for (const Operand& operand : fragment.operands) {
    if (operand.constant) continue;
    v1::NamedValue& input = *trial.add_inputs();
    input.set_name(ValidUtf8(operand.name));
    *input.mutable_value() = TRY(StoreValue(operand.value, blobs));
  }
  for (int index = 0; index < std::ssize(draft.outputs); ++index) {
    const auto& [datum, type, noise] = draft.outputs[index];
    *trial.add_outputs() = TRY(Expect(fragment.outputs[index], datum, noise, blobs));
    *model.mutable_graph()->mutable_output(index)->mutable_type() =
        type.value_case() == onnx::TypeProto::VALUE_NOT_SET ? TypeOf(datum.value()) : type;
  }
  if (finish) finish(model);
  trial.set_model(TRY(PutModel(model, blobs)));
  return trial;
}

Expected<v1::Case> WriteCase(const CaseDraft& draft, const BlobStore& blobs) {
  const Fragment& fragment = draft.fragment;
  const v1::Trial trial = TRY(WriteTrial(draft, blobs));
  v1::Case written;
  uint64_t bytes = 0;
  for (const Operand& operand : fragment.operands) bytes += operand.value.data.view.size();
  std::vector<Value> judged;
  for (const CaseOutput& output : draft.outputs) {
    const Doubts& doubts = output.datum.doubts;
    if (doubts.invented) {
      written.set_no_reference(*doubts.invented.cause);
    } else if (doubts.random) {
      written.set_shape_only(true);
    } else {
      judged.push_back(output.datum.value());
      bytes += judged.back().data.view.size();
    }
  }

  const onnx::NodeProto& centre = fragment.nodes[draft.centre];
  written.set_id(draft.id);
  written.set_op(ValidUtf8(centre.op_type()));
  written.set_trial(TRY(blobs.PutMessage(trial)));
  written.set_bytes(bytes);
  written.set_operations(CountOperations(fragment, centre, judged));
  written.set_magnitude(draft.magnitude);
  written.set_odd_input(FindOddInput(trial));
  written.set_data(DataDigest(trial));
  written.set_weak(FindWeakness(fragment, judged));
  written.set_second_opinion_fault(draft.second_opinion_fault);
  for (v1::Trait& trait : DescribeTraits(fragment, centre))
    *written.add_traits() = std::move(trait);
  return written;
}

}  // namespace opgrid
