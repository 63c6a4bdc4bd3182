#include "graph/reference/runtime.h"

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>
#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>

#include "graph/core/attributes.h"
#include "graph/core/validity.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

/// A session takes about 100 KiB.
constexpr size_t kSessionsKept = 256;

/// Weights are fed like activations, so that they are never copied and one session serves an id.
bool IsSetting(const Operand& operand) { return operand.constant && operand.configures; }

/// ONNX Runtime takes ONNX's numbers, but reports its own, which leave out float8_e8m0fnu.
int32_t TypeCodeOf(ONNXTensorElementDataType reported) {
  if (reported == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2) return onnx::TensorProto::UINT2;
  if (reported == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2) return onnx::TensorProto::INT2;
  return reported;
}

Ort::Value ToOrt(const Value& value) {
  static const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  if (value.kind == Value::Kind::kMap) {
    return Ort::Value::CreateMap(ToOrt(value.elements[0]), ToOrt(value.elements[1]));
  }
  if (value.kind == Value::Kind::kSequence) {
    std::vector<Ort::Value> elements;
    elements.reserve(value.elements.size());
    for (const Value& element : value.elements) elements.push_back(ToOrt(element));
    return Ort::Value::CreateSequence(elements);
  }
  const auto type = static_cast<ONNXTensorElementDataType>(value.type);
  if (value.type != kString && !value.data.view.empty()) {
    return Ort::Value::CreateTensor(memory, const_cast<char*>(value.data.view.data()),
                                    value.data.view.size(), value.shape.data(), value.shape.size(),
                                    type);
  }
  Ort::Value tensor = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(),
                                               value.shape.data(), value.shape.size(), type);
  size_t index = 0;
  for (const std::string_view text : SplitStrings(value.data.view).value()) {
    text.copy(tensor.GetResizedStringTensorElementBuffer(index++, text.size()), text.size());
  }
  return tensor;
}

Value FromOrt(Ort::Value result) {
  if (!result.IsTensor()) {
    Value value{.kind = Value::Kind::kSequence};
    for (int index = 0; std::cmp_less(index, result.GetCount()); ++index) {
      value.elements.push_back(FromOrt(result.GetValue(index, Ort::AllocatorWithDefaultOptions())));
      value.type = value.elements.back().type;
    }
    if (result.GetTypeInfo().GetONNXType() != ONNX_TYPE_MAP) return value;
    return MakeMap(value.elements[0], value.elements[1]);
  }
  const auto info = result.GetTensorTypeAndShapeInfo();
  Value tensor{TypeCodeOf(info.GetElementType()), info.GetShape()};
  if (tensor.type == kString || tensor.count() == 0) {
    std::string data;
    for (size_t at = 0; at < tensor.count(); ++at) {
      AppendString(data, result.GetStringTensorElement(at));
    }
    tensor.data = Bytes::Own(std::move(data));
    return tensor;
  }
  tensor.data.view = {static_cast<const char*>(result.GetTensorRawData()),
                      CountBytes(tensor.element(), tensor.count())};
  // The bits after the last narrow element are whatever the allocator left there.
  if (tensor.element().bits < 8) return ConvertTensor(tensor, tensor.type);
  tensor.data.owner = std::make_shared<Ort::Value>(std::move(result));
  return tensor;
}

/// Adds what only the type says: that a value is optional, and what an empty one would hold.
void Describe(Value& value, Ort::ConstTypeInfo type) {
  if (type.GetONNXType() == ONNX_TYPE_OPTIONAL) {
    value.optional = true;
    Describe(value, type.GetOptionalTypeInfo().GetOptionalElementType().GetConst());
  } else if (type.GetONNXType() == ONNX_TYPE_SEQUENCE) {
    value.kind = Value::Kind::kSequence;
    const Ort::TypeInfo element = type.GetSequenceTypeInfo().GetSequenceElementType();
    if (element.GetONNXType() != ONNX_TYPE_TENSOR) return;
    value.type = TypeCodeOf(element.GetTensorTypeAndShapeInfo().GetElementType());
  } else if (type.GetONNXType() == ONNX_TYPE_TENSOR) {
    value.type = TypeCodeOf(type.GetTensorTypeAndShapeInfo().GetElementType());
  }
}

std::unexpected<Error> Classify(const Ort::Exception& error) {
  static const RE2 lacking(
      R"((?i)not a registered function/op|No Op registered|not (yet |currently )?(be )?)"
      R"((support|implement)|unsupported|only support|supports only|is under development|smaller than kernel)"
      R"(|registered or supported|construct locale|is_onesided and inverse|inconsistent total_seq)");
  const std::string message = TidyMessage(error.what());
  if (error.GetOrtErrorCode() == ORT_NOT_IMPLEMENTED || RE2::PartialMatch(error.what(), lacking)) {
    return Unavailable("ONNX Runtime lacks it: {}", message);
  }
  return Invalid("{}", message);
}

}  // namespace

struct Runtime::State {
  Ort::Env environment{ORT_LOGGING_LEVEL_FATAL, "opgrid"};
  Ort::SessionOptions options;
  std::unordered_map<std::string, Ort::Session> sessions;

  Ort::Session& Open(const Fragment& fragment, const std::string& id) {
    // An id leaves out weights that are written inside a node, but a session holds them.
    const auto holds_weights = [](const onnx::NodeProto& node) {
      return StandardOp(node) == "Constant" || !Subgraphs(node).empty();
    };
    if (std::ranges::any_of(fragment.nodes, holds_weights)) sessions.erase(id);
    if (const auto open = sessions.find(id); open != sessions.end()) return open->second;
    if (sessions.size() >= kSessionsKept) sessions.clear();
    const std::string model = ToModel(fragment, IsSetting).SerializeAsString();
    return sessions.try_emplace(id, environment, model.data(), model.size(), options).first->second;
  }

  /// The C API cannot make a sequence with no elements, but an operator can.
  Ort::Value EmptySequence(int32_t type) {
    Fragment maker{.nodes = {{}}, .outputs = {"sequence"}, .dialect = {{{"", 13}}}};
    maker.nodes[0].set_op_type("SequenceEmpty");
    maker.nodes[0].add_output("sequence");
    SetInt(maker.nodes[0], "dtype", type);
    const char* const name = "sequence";
    return std::move(Open(maker, std::format("empty {}", type))
                         .Run(Ort::RunOptions(nullptr), nullptr, nullptr, 0, &name, 1)[0]);
  }
};

Runtime::Runtime() : state_(std::make_unique<State>()) {
  state_->environment.DisableTelemetryEvents();
  state_->options.SetGraphOptimizationLevel(ORT_DISABLE_ALL)
      .SetIntraOpNumThreads(1)
      .SetInterOpNumThreads(1)
      .SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL)
      .DisableCpuMemArena()
      .DisableMemPattern();
}

Runtime::~Runtime() = default;

void Runtime::Forget(const std::string& id) { state_->sessions.erase(id); }

Expected<std::vector<Value>> Runtime::Run(const Fragment& fragment, const std::string& id) try {
  std::vector<const char*> input_names;
  std::vector<Ort::Value> inputs;
  for (const Operand& operand : fragment.operands) {
    const Value& value = operand.value;
    if (IsSetting(operand) || value.absent) continue;
    input_names.push_back(operand.name.c_str());
    const bool empty = value.kind == Value::Kind::kSequence && value.elements.empty();
    inputs.push_back(empty ? state_->EmptySequence(value.type) : ToOrt(value));
  }
  std::vector<const char*> output_names;
  output_names.reserve(fragment.outputs.size());
  for (const std::string& name : fragment.outputs) output_names.push_back(name.c_str());

  Ort::Session& session = state_->Open(fragment, id);
  std::vector<Value> outputs;
  for (Ort::Value& result : session.Run(Ort::RunOptions(nullptr), input_names.data(), inputs.data(),
                                        inputs.size(), output_names.data(), output_names.size())) {
    Value value{.optional = true, .absent = true};
    if (result != nullptr && result.HasValue()) value = FromOrt(std::move(result));
    Describe(value, session.GetOutputTypeInfo(outputs.size()).GetConst());
    outputs.push_back(std::move(value));
  }
  return outputs;
} catch (const Ort::Exception& error) {
  return Classify(error);
}

}  // namespace opgrid
