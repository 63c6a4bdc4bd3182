#pragma once

#include <vector>

#include "opgrid/v1/graph_job.pb.h"
#include "shared/base/error.h"

namespace onnx {
class GraphProto;
}

namespace opgrid {

v1::OptionTargets FindOptionTargets(const onnx::GraphProto& graph);

bool AppliesTo(const v1::InputOption& option, const v1::OptionTargets& targets);

/// Fails, and lists the right names, if an option applies to nothing in `targets`.
Expected<> CheckOptionNames(const std::vector<v1::InputOption>& options,
                            const v1::OptionTargets& targets);

}  // namespace opgrid
