// Relu(input)  =>  Conv(Relu(Conv(input, ones)), ones)
//
// Some compilers put light operators on the accelerator only next to a convolution, and refuse a
// model that has none which they take. Each input and output of floats gets a depthwise one that
// multiplies by 1.

#include <algorithm>
#include <ranges>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

bool CanConvolve(const Fact& fact) {
  return fact.element_type() == kFloat32 && !fact.constant && fact.Shape() &&
         Product(*fact.Shape()) > 0;
}

Term ConvolveByOne(Replacement& with, const Term& x) {
  Sizes image = x.shape();
  if (image.size() < 4) image.insert(image.begin(), 4 - image.size(), 1);
  image = {1, x.count() / image.rbegin()[1] / image.back(), image.rbegin()[1], image.back()};
  NodeDraft conv(with, "Conv", x.Reshape(image).name());
  conv.SetInput(1, x.Table({image[1], 1, 1, 1}, [](int64_t) { return 1; }).name());
  conv.Set("group", {image[1]});
  WriteWindows(conv, {{}, {}});
  return Term(with, conv.Add()[0]).Reshape(x.shape());
}

}  // namespace

Expected<> AddConvsAtEnds(Replacement& with) {
  const onnx::NodeProto& node = with.node();
  const auto is_fed = [&](const std::string& name) {
    return with.FactOf(name).writer == nullptr && CanConvolve(with.FactOf(name));
  };
  const auto is_given = [&](const std::string& name) {
    return with.IsGraphOutput(name) && CanConvolve(with.FactOf(name));
  };
  if (!with.IsInMainGraph() || !Subgraphs(node).empty() ||
      (std::ranges::none_of(node.input(), is_fed) &&
       std::ranges::none_of(node.output(), is_given))) {
    return Invalid("it is at neither end");
  }
  NodeDraft draft(with);
  for (int slot = 0; slot < node.input_size(); ++slot) {
    if (is_fed(node.input(slot)))
      draft.SetInput(slot, ConvolveByOne(with, InputTerm(with, slot)).name());
  }
  for (const auto& [index, value] : std::views::enumerate(draft.Add())) {
    const int slot = static_cast<int>(index);
    with.Give(slot,
              is_given(node.output(slot)) ? ConvolveByOne(with, Term(with, value)).name() : value);
  }
  return {};
}

}  // namespace opgrid
