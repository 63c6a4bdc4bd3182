#include <CLI/CLI.hpp>

#include <cstdio>
#include <print>

#include "cli/commands/shard.h"
#include "shared/process/stop_signals.h"

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  using opgrid::ExitStatus;
  CLI::App app("Finds the ONNX operator configurations that a toolchain gets wrong.", "opgrid");
  app.set_version_flag("--version", "opgrid " OPGRID_VERSION);
  app.require_subcommand(1);

  opgrid::ShardOptions options;
  CLI::App& shard = *app.add_subcommand("shard", "Write each model's cases to a folder");
  shard.add_option("models", options.models)->required();
  shard.add_option("-o,--output", options.output)->required();
  shard.add_option("--shape", options.inputs.shapes)->allow_extra_args(false);
  shard.add_option("--value", options.inputs.values)->allow_extra_args(false);
  shard.add_option("--input", options.inputs.inputs)->allow_extra_args(false);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : std::to_underlying(ExitStatus::kBadInput);
  }

  const auto status = opgrid::Shard(options, opgrid::StopOnSignals());
  if (status) return std::to_underlying(*status);
  std::println(stderr, "opgrid: {}", status.error().message);
  const bool invalid = status.error().kind == opgrid::Error::Kind::kInvalid;
  return std::to_underlying(invalid ? ExitStatus::kBadInput : ExitStatus::kIncomplete);
}
