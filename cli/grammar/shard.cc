#include "cli/commands/shard.h"

#include "cli/grammar/commands.h"
#include "cli/grammar/common_flags.h"

namespace opgrid {

void AddShard(Grammar& grammar) {
  auto [command, options] =
      grammar.Add("shard", "Write each distinct operator configuration as a case",
                  "shard model.onnx -o cases", Shard);
  AddModels(command, options.models, options.inputs);
  command.add_option("-o,--output", options.output, "Where the cases go")
      ->type_name("DIR")
      ->required();
}

}  // namespace opgrid
