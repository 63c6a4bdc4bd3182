// --insert

#include <ranges>

#include "graph/changes/wiring.h"
#include "graph/editing/edits/edit.h"
#include "graph/editing/edits/node_text.h"
#include "graph/editing/near_names.h"
#include "graph/editing/selection.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<std::string> InsertNodes(EditedModel& work, EditArguments arguments) {
  onnx::GraphProto piece = TRY(ParseNodes(arguments[0]));
  std::set<onnx::GraphProto*> homes = {&work.graph()};
  for (const std::string& value : FreeValues(piece)) {
    homes.insert(TRY(FindValue(work.graph(), value)));
  }
  // The nodes go into the innermost graph that they read from, which is visited last.
  onnx::GraphProto* home = nullptr;
  ForEachGraph(work.graph(), [&](onnx::GraphProto& each) {
    if (homes.contains(&each)) home = &each;
  });

  const Wiring wiring(*home);
  std::set<std::string> overwritten;
  for (const std::string& value : DefinedValues(piece)) {
    if (wiring.Defines(value)) overwritten.insert(value);
  }
  const int count = piece.node_size();
  Names names(work.graph());
  Splice(work.model, *home, Wiring(*home), std::move(piece), overwritten, names);
  const onnx::NodeProto& last = *home->node().rbegin();
  if (!last.output().empty()) work.inserted.insert(last.output(0));
  std::string done = "added " + Count(count, "node");
  if (overwritten.empty()) return done;
  return std::format("{} before the readers of {}", done,
                     ListNames({std::from_range, overwritten}));
}

}  // namespace opgrid
