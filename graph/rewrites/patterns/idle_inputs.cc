// CastLike(c, x)    =>  Cast(c), which is folded if c is a constant
// Concat(a, empty)  =>  a
//
// Such an input gives no value. Without it, what computes it may go too.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> DropIdleInputs(Replacement& with) {
  const std::string_view op = StandardOp(with.node());
  if (op == "CastLike" && with.Input(1).element_type() != 0) {
    NodeDraft cast(with, "Cast", with.node().input(0));
    *cast.node().mutable_attribute() = with.node().attribute();
    cast.Set("to", {with.Input(1).element_type()});
    return cast.Replace("");
  }
  const auto is_empty = [&](std::string_view value) {
    return with.FactOf(std::string(value)).Shape().transform(Product) == 0;
  };
  if (op == "Split" && std::ranges::any_of(with.node().output(), is_empty)) {
    return SplitToSlices(with);
  }
  if (op != "Concat") return Invalid("it has no idle input");
  NodeDraft concat(with);
  google::protobuf::erase_if(*concat.node().mutable_input(), is_empty);
  if (concat.node().input().empty()) return Invalid("all its inputs are empty");
  return concat.Replace("it has no idle input");
}

}  // namespace opgrid
