#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands/submit.h"
#include "cli/grammar/common_flags.h"
#include "shared/base/units.h"
#include "shared/flags/repeated_flag.h"
#include "shared/flags/toolchain_flags.h"
#include "shared/program/program.h"

namespace opgrid {

/// A flag whose text `parse` reads. Its error becomes the command line's.
CLI::Option* AddParsed(CLI::App& command, const std::string& flag, const std::string& description,
                       auto parse, auto store) {
  const auto read = [=](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      auto parsed = parse(text);
      if (!parsed) throw CLI::ValidationError(flag, parsed.error().message);
      store(*std::move(parsed));
    }
  };
  return command.add_option_function<std::vector<std::string>>(flag, read, description)
      ->allow_extra_args(false);
}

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

/// How whole models are compiled, fed and judged.
inline void AddWholeModelFlags(CLI::App& command, SubmitOptions& options) {
  AddParsed(command, "--max-error", "The largest error of any part of a whole model's outputs",
            ParseShare, [&options](double share) { options.judging.max_error = share; })
      ->type_name("5%");
  command.add_flag("--optimise", options.judging.optimise,
                   "Compile whole models at the level that you ship, which takes longer");
  InputFlags& inputs = options.inputs;
  AddRepeated(command, "--samples", inputs.samples, "[NAME=]PATH",
              "Your own data: images, .npy or .npz files, or a folder of them");
  AddRepeated(command, "--preprocess", inputs.preprocessing, "letterbox,bgr,...",
              "How an image becomes an input");
  AddRepeated(command, "--measure", inputs.measures, "KIND=BOUND",
              "Judge by top1, detections, cosine or snr, and not by the error");
}

}  // namespace opgrid
