#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands/submit.h"
#include "cli/grammar/common_flags.h"
#include "shared/flags/toolchain_flags.h"
#include "shared/program/program.h"

namespace opgrid {

/// What runs where, for every command that submits. Returns --server.
inline CLI::Option* AddFarmFlags(CLI::App& command, SubmitOptions& options) {
  CLI::Option* server = AddServer(command, options.server);
  for (CLI::Option* local : AddToolchainFlags(command, options.toolchains)) local->excludes(server);
  command.add_option("--pool", options.pool, "Use only this pool of the farm's workers")
      ->needs(server);
  options.jobs = CountCores();
  command.add_option("-j,--jobs", options.jobs, "Cases in flight on this machine [one per core]")
      ->check(CLI::Range(1, kMostJobs));
  command.add_flag("--no-cache", options.no_cache, "Reuse no earlier result");
  command.add_flag("--no-pack", options.no_pack, "Give each case a compile of its own");
  return server;
}

}  // namespace opgrid
