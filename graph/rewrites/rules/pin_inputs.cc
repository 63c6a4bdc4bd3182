// If(Equal(rate, 16000), a, b)  =>  a
//
// What follows from a pinned input is folded. The input stays, so that callers need no change, but
// the model is right for its one value only. So the user must name it.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/workpiece.h"

namespace opgrid {

Expected<> PinInputs(Workpiece& piece) {
  for (const std::string& name : piece.pinned) {
    const auto tested = piece.inputs.find(name);
    if (tested == piece.inputs.end() || !tested->second.IsNumeric() || tested->second.optional) {
      return Invalid("'{}' is no input that holds numbers", name);
    }
    piece.assumed.insert(*tested);
    piece.narrowings.push_back(std::format("'{}' must be {}; any other value gives wrong outputs",
                                           name, DescribeElements(tested->second)));
  }
  if (piece.assumed.empty()) return Invalid("no input is pinned");
  return {};
}

}  // namespace opgrid
