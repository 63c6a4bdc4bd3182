// --shape

#include "graph/changes/fix_shapes.h"
#include "graph/changes/types.h"
#include "graph/editing/edits/edit.h"
#include "graph/reference/reference.h"
#include "shared/models/traversal.h"
#include "shared/sources/input_flags.h"

namespace opgrid {

Expected<std::string> FixShape(EditedModel& work, EditArguments arguments) {
  TRY(ApplyShapeOption(work.model, TRY(ParseShapeOption(arguments[0]))));
  for (const onnx::ValueInfoProto* input : FedInputs(work.graph())) {
    if (FixedTensorType(input->type())) continue;
    return std::format("fixed; '{}' is still {}", input->name(), DescribeTypeProto(input->type()));
  }
  return "every input's shape is now fixed";
}

}  // namespace opgrid
