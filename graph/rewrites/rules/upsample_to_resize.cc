// Upsample(x, scales)  =>  Resize(x, scales, "asymmetric", nearest_mode="floor")
//
// Resize can say how it samples only from opset 11 on, so the whole model is raised to that. ONNX's
// converter leaves the sampling at half_pixel, which is not what Upsample does.

#include <onnx/defs/attr_proto_util.h>
#include <onnx/version_converter/convert.h>

#include "graph/changes/sites.h"
#include "graph/core/attributes.h"
#include "graph/core/validity.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/rewrite_state.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> UpsampleToResize(RewriteState& state) {
  constexpr int kOpset = 11;
  if (state.model.dialect.opsets[""] >= 10) return Invalid("its opset has no Upsample");
  onnx::ModelProto& model = state.model.proto;
  try {
    model = onnx::version_conversion::ConvertVersion(model, kOpset);
  } catch (const std::exception& error) {
    return Invalid("the model cannot be raised to opset {}: {}", kOpset, TidyMessage(error.what()));
  }
  // The old opset had no Resize, so each one was an Upsample.
  for (const NodeSite& site : AllSites(*model.mutable_graph())) {
    if (StandardOp(*site.node) != "Resize") continue;
    for (const auto& [name, mode] : {std::pair("coordinate_transformation_mode", "asymmetric"),
                                     std::pair("nearest_mode", "floor")}) {
      RemoveAttribute(*site.node, name);
      *site.node->add_attribute() = onnx::MakeAttribute(name, std::string(mode));
    }
  }
  state.model.dialect = ReadDialect(model);
  return {};
}

}  // namespace opgrid
