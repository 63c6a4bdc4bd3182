#include "graph/reference/reference.h"

#include <algorithm>
#include <utility>

#include "graph/core/fragment_id.h"
#include "graph/core/validity.h"
#include "graph/reference/by_body.h"
#include "graph/reference/equivalents.h"
#include "graph/reference/known_faults.h"
#include "graph/reference/own_kernels.h"
#include "shared/models/limits.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

Expected<> CheckOutputSize(const Fragment& fragment, const Value& output) {
  const bool constant = std::ranges::all_of(fragment.operands, &Operand::constant);
  return WithContext("its output",
                     CheckTensorSize(output.type, output.shape,
                                     constant ? limits::kConstantBytes : limits::kActivationBytes));
}

Expected<> CheckOutputSizes(const Fragment& fragment, const std::vector<onnx::TypeProto>& types) {
  for (const onnx::TypeProto& type : types) {
    if (const auto output = FixedTensorType(type)) TRY(CheckOutputSize(fragment, *output));
  }
  return {};
}

const Expected<>& Remember(std::unordered_map<std::string, Expected<>>& answers,
                           const std::string& id, const auto& ask) {
  const auto [answer, is_new] = answers.try_emplace(id);
  if (is_new) answer->second = ask();
  return answer->second;
}

}  // namespace

std::optional<Value> FixedTensorType(const onnx::TypeProto& type) {
  Value tensor{type.tensor_type().elem_type()};
  if (FindElementType(tensor.type) == nullptr || !type.tensor_type().has_shape()) return {};
  for (const auto& size : type.tensor_type().shape().dim()) {
    if (!size.has_dim_value() || size.dim_value() < 0) return {};
    tensor.shape.push_back(size.dim_value());
  }
  return tensor;
}

Expected<> Reference::Verify(const Fragment& fragment, const std::string& id) {
  return Remember(verified_, id, [&] { return VerifyNodes(fragment); });
}

Expected<std::vector<onnx::TypeProto>> Reference::Infer(const Fragment& fragment,
                                                        const std::string& id) {
  return watch_.Run("types of " + id, [&] { return InferOutputs(fragment); });
}

void Reference::RestartDraws() {
  for (const std::string& session : std::exchange(drawn_, {})) runtime_.Forget(session);
}

Expected<std::vector<Value>> Reference::Run(const Fragment& fragment, const std::string& id) {
  // ONNX Runtime has some operators in opsets where ONNX has not, so kNotFound is left to it.
  const Expected<> verified = Verify(fragment, id);
  if (!verified && verified.error().kind == Error::Kind::kInvalid) TRY(verified);
  TRY(Remember(sized_, id, [&]() -> Expected<> {
    const auto types = Infer(fragment, id);
    return types ? CheckOutputSizes(fragment, *types) : Expected<>();
  }));

  if (const std::string_view fault = verified ? UnavoidableFault(fragment) : ""; !fault.empty()) {
    if (auto by_body = RunFunctionBody(fragment, *this)) return *std::move(by_body);
    return Unavailable("{}", fault);
  }
  const std::optional<Fragment> equivalent = verified ? FindEquivalent(fragment) : std::nullopt;
  const std::string session = equivalent ? FragmentId(*equivalent) : id;
  if (IsRandom(fragment)) drawn_.insert(session);
  Expected<std::vector<Value>> outputs =
      watch_.Run(id, [&] { return runtime_.Run(equivalent ? *equivalent : fragment, session); });
  if (!outputs) {
    if (!verified) return Invalid("{}", verified.error().message);
    const auto types = Infer(fragment, id);
    if (!types && types.error().kind == Error::Kind::kInvalid)
      return std::unexpected(types.error());
    if (!types || outputs.error().kind != Error::Kind::kUnavailable) return outputs;
    if (const std::optional<Value> own = RunOwnKernel(fragment)) return std::vector{*own};
    if (auto by_body = RunFunctionBody(fragment, *this)) return *std::move(by_body);
    return outputs;
  }

  const bool widened = std::ranges::any_of(
      fragment.operands, [](const Operand& each) { return each.value.type == kBfloat16; });
  for (size_t index = 0; index < outputs->size(); ++index) {
    Value& output = (*outputs)[index];
    TRY(CheckOutputSize(fragment, output));
    if (!widened || !equivalent) continue;
    const int32_t type = TRY(Infer(fragment, id))[index].tensor_type().elem_type();
    if (type == kBfloat16) output = ConvertTensor(output, kBfloat16);
  }
  return outputs;
}

}  // namespace opgrid
