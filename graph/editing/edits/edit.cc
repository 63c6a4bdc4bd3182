#include "graph/editing/edits/edit.h"

#include <array>

namespace opgrid {

std::span<const EditKind> EditKinds() {
  using enum EditKind::Effect;
  static constexpr auto kKinds = std::to_array<EditKind>({
      {"--break-fusion", "NODE_REGEX", "Multiply each matching node's last input by 1",
       kKeepsValues, BreakFusions},
      {"--insert", "TEXT", "Add nodes, as in 'y = Relu(y)'; y's readers get the new y",
       kChangesValues, InsertNodes},
      {"--remove", "NODES", "Take nodes out, passing their first input on", kChangesValues,
       RemoveNodes},
      {"--replace", "NODES TEXT", "Put others in their place, as in 'out0 = Relu(in0)'",
       kChangesValues, ReplaceNodes},
      {"--set", "NODES NAME=VALUE", "Set an attribute", kChangesValues, SetAttributes},
      {"--unset", "NODES NAME", "Remove an attribute", kChangesValues, UnsetAttributes},
      {"--rename", "OLD=NEW", "Rename a value, a node or a dimension", kKeepsValues, Rename},
      {"--shape", "NAME=1,3,224,224", "Fix an input's shape, or a named dimension",
       kKeepsValuesOnOtherShapes, FixShape},
      {"--add-output", "VALUES", "Make these outputs too", kKeepsValues, AddOutputs},
      {"--remove-output", "VALUES", "Cut these outputs off", kKeepsValues, RemoveOutputs},
      {"--from", "VALUES", "Extract the part that starts at these values", kKeepsValues, CutFrom},
      {"--to", "VALUES", "Extract the part that ends at these values", kKeepsValues, CutTo},
      {"--opset", "N", "Convert to another opset", kKeepsValues, ChangeOpsetTo},
      {"--ir-version", "N", "Set the IR version", kKeepsValues, ChangeIrVersion},
      {"--inline-functions", "", "Replace calls of local functions with their nodes", kKeepsValues,
       InlineLocalFunctions},
  });
  return kKinds;
}

}  // namespace opgrid
