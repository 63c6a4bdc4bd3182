// Gather(table, Cast(x, int32))  =>  Gather(table, Cast(x, int64))
//
// Keras writes an embedding in the first way, and a toolchain may have only the Cast that PyTorch
// writes.

#include "graph/rewrites/patterns/matching.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"

namespace opgrid {

Expected<> WidenIndices(Replacement& with) {
  NodeDraft draft(with);
  const std::optional<int> slot = draft.SlotOf("indices");
  const bool is_narrow = slot && with.Input(*slot).element_type() == kInt32;
  const onnx::NodeProto* cast =
      is_narrow ? WriterIf(with, with.node().input(*slot), "Cast") : nullptr;
  if (cast == nullptr) return Invalid("no Cast gives it indices of int32");
  const int32_t source = with.FactOf(cast->input(0)).element_type();
  if (source == onnx::TensorProto::UINT32 || source == kInt64 ||
      source == onnx::TensorProto::UINT64)
    return Invalid("its Cast may wrap a large index around");
  draft.SetInput(*slot, Term(with, cast->input(0)).Cast(kInt64).name());
  return draft.Replace("");
}

}  // namespace opgrid
