// SequenceAt(SplitToSequence(x), 1)  =>  Slice(x, 1:2)
//
// Few toolchains have sequences, and an exporter mostly makes one only to take it apart again.

#include <algorithm>
#include <vector>

#include "graph/rewrites/patterns/matching.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"

namespace opgrid {
namespace {

Expected<std::vector<Term>> SplitIntoElements(Replacement& with, const onnx::NodeProto& split) {
  const Term x(with, split.input(0));
  if (!x.fact().Shape()) return Invalid("the shape of what it splits is not fixed");
  Sizes shape = x.shape();
  int64_t axis = IntAttribute(split, "axis");
  if (axis < 0) axis += std::ssize(shape);
  const NodeDraft read(with, split);
  Sizes lengths = TRY(read.Integers("split"));
  if (lengths.empty() || with.FactOf(split.input(1)).Shape()->empty()) {
    const int64_t each = lengths.empty() ? 1 : std::max<int64_t>(1, lengths[0]);
    lengths.assign((shape.at(axis) + each - 1) / each, each);
  }
  if (std::ssize(lengths) > kMostPieces) return Invalid("it has over {} elements", kMostPieces);
  const bool drops_axis = !read.Gives("split") && IntAttribute(split, "keepdims", 1) == 0;
  shape.erase(shape.begin() + axis);
  std::vector<Term> elements;
  for (int64_t start = 0; const int64_t length : lengths) {
    const Term part = x.Slice(axis, start, std::min(start + length, x.size(axis)));
    elements.push_back(drops_axis ? part.Reshape(shape) : part);
    start += length;
  }
  return elements;
}

Expected<std::vector<Term>> ElementsOfSequence(Replacement& with, const std::string& sequence) {
  if (const onnx::NodeProto* split = WriterIf(with, sequence, "SplitToSequence")) {
    return SplitIntoElements(with, *split);
  }
  std::vector<Term> elements;
  if (const onnx::NodeProto* list = WriterIf(with, sequence, "SequenceConstruct")) {
    for (const std::string& element : list->input()) elements.emplace_back(with, element);
  } else if (const onnx::NodeProto* insert = WriterIf(with, sequence, "SequenceInsert")) {
    if (NodeDraft(with, *insert).Gives("position"))
      return Invalid("its sequence is not only added to");
    elements = TRY(ElementsOfSequence(with, insert->input(0)));
    elements.emplace_back(with, insert->input(1));
  } else if (WriterIf(with, sequence, "SequenceEmpty") == nullptr) {
    return Invalid("the elements of its sequence are not known");
  }
  return elements;
}

}  // namespace

Expected<> RemoveSequence(Replacement& with) {
  const std::string_view op = StandardOp(with.node());
  if (op != "SequenceAt" && op != "ConcatFromSequence") return Invalid("it reads no sequence");
  std::vector<Term> elements = TRY(ElementsOfSequence(with, with.node().input(0)));
  if (op == "SequenceAt") {
    return elements[TRY(PositionOf(TRY(with.IntegersAt(1, "position")).at(0),
                                   std::ssize(elements)))]
        .Give();
  }
  const int64_t axis = IntAttribute(with.node(), "axis");
  for (Term& element : elements) {
    if (IntAttribute(with.node(), "new_axis") == 0) break;
    NodeDraft stack(with, "Unsqueeze", element.name());
    stack.Set("axes", {axis});
    element = Term(with, stack.Add()[0]);
  }
  return Term::Concat(elements, axis).Give();
}

}  // namespace opgrid
