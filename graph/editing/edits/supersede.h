#pragma once

#include <functional>
#include <vector>

#include "graph/changes/sites.h"
#include "graph/changes/wiring.h"
#include "shared/base/error.h"

namespace opgrid {

/// Has `change` make each node needless, and erases the nodes. It gets the wiring of the node's
/// graph, and must keep that up to date. So the time grows with the model, and not with its square.
Expected<> SupersedeNodes(const std::vector<NodeSite>& sites,
                          const std::function<Expected<>(const NodeSite&, Wiring&)>& change);

}  // namespace opgrid
