#include "cli/grammar/common_flags.h"

#include "shared/flags/repeated_flag.h"
#include "shared/flags/server_flags.h"

namespace opgrid {

std::string RefuseEmpty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

void AddModels(CLI::App& command, std::vector<std::filesystem::path>& models, InputFlags& inputs) {
  command.add_option("MODEL", models, "ONNX files, or folders of them")->type_name("")->required();
  AddRepeated(command, "--shape", inputs.shapes, "NAME=1,3,224,224", "An input's shape");
  AddRepeated(command, "--value", inputs.values, "NAME=16000", "The value that fills an input");
  AddRepeated(command, "--input", inputs.inputs, "NAME=FILE", "An input's data, as .npy or .pb");
}

CLI::Option* AddServer(CLI::App& command, Endpoint& server) {
  return AddServerFlags(command, server, "A farm's coordinator, instead of this machine");
}

void AddRun(CLI::App& command, std::string& run, Endpoint& server) {
  command.add_option("RUN", run, "A run's id, or 'last'")->type_name("")->required();
  AddServer(command, server);
}

}  // namespace opgrid
