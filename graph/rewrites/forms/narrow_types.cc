// Gather(x, i: int64)  =>  Gather(x, i: int32)
// Transpose(b: bool)   =>  Cast(Transpose(Cast(b, float)), bool)
//
// Both are exact: a valid index fits into 32 bits, and a float holds every integer of up to 16.

#include <algorithm>
#include <ranges>

#include "graph/core/operators.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"

namespace opgrid {
namespace {

bool AllowsType(const onnx::OpSchema::FormalParameter& input, const char* type) {
  return std::ranges::any_of(input.GetTypes(),
                             [&](const std::string* name) { return *name == type; });
}

Expected<> MoveAsFloats(Replacement& with, NodeDraft& draft) {
  const int32_t type = with.Input(0).element_type();
  const auto& declared = draft.schema()->inputs();
  for (int slot = 0; slot < with.node().input_size(); ++slot) {
    const auto& input = declared[std::min<size_t>(slot, declared.size() - 1)];
    if (!with.HasInput(slot) || input.GetTypeStr() != declared[0].GetTypeStr()) continue;
    draft.SetInput(slot, InputTerm(with, slot).Cast(kFloat32).name());
  }
  for (const auto& [index, value] : std::views::enumerate(draft.Add())) {
    const int slot = static_cast<int>(index);
    if (value.empty()) continue;
    with.Give(slot, with.Output(slot).element_type() == type ? Term(with, value).Cast(type).name()
                                                             : value);
  }
  return {};
}

}  // namespace

Expected<> NarrowTypes(Replacement& with) {
  NodeDraft draft(with);
  if (draft.schema() == nullptr || draft.schema()->inputs().empty())
    return Invalid("it has no schema");
  const std::string& op = with.node().op_type();
  const ElementType* type = FindElementType(with.Input(0).element_type());
  const bool is_small =
      type != nullptr && type->bits <= 16 &&
      (type->kind == ElementType::Kind::kBool || type->kind == ElementType::Kind::kInteger);
  // Abs and Neg overflow as integers.
  if (is_small && OnlyMovesData(with.node()) && op != "Abs" && op != "Neg" && op != "Cast" &&
      AllowsType(draft.schema()->inputs()[0], "tensor(float)")) {
    return MoveAsFloats(with, draft);
  }
  const std::optional<int> slot = draft.SlotOf("indices");
  if (!slot || with.Input(*slot).element_type() != kInt64 ||
      !AllowsType(draft.schema()->inputs()[*slot], "tensor(int32)")) {
    return Invalid("it has no input that can be narrower");
  }
  draft.SetInput(*slot, InputTerm(with, *slot).Cast(kInt32).name());
  return draft.Replace("");
}

}  // namespace opgrid
