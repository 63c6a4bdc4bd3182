// If(Equal(rate, 16000), a, b)  =>  a
//
// What follows from a pinned input is folded. The input stays, so that callers need no change, but
// the model is right for its one value only. So the user must name it.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/rewrite_state.h"

namespace opgrid {

Expected<> PinInputs(RewriteState& state) {
  for (const std::string& name : state.pinned) {
    const auto tested = state.inputs.find(name);
    if (tested == state.inputs.end() || !tested->second.IsNumeric() || tested->second.optional) {
      return Invalid("'{}' is no input that holds numbers", name);
    }
    state.assumed.insert(*tested);
    state.restrictions.push_back(std::format("'{}' must be {}; any other value gives wrong outputs",
                                             name, DescribeElements(tested->second)));
  }
  if (state.assumed.empty()) return Invalid("no input is pinned");
  return {};
}

}  // namespace opgrid
