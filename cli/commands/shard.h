#pragma once

#include <filesystem>
#include <stop_token>
#include <vector>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/sources/sources.h"

namespace opgrid {

struct ShardOptions {
  std::vector<std::filesystem::path> models;
  InputFlags inputs;
  std::filesystem::path output;
};

Expected<ExitStatus> Shard(const ShardOptions& options, const std::stop_token& stop);

}  // namespace opgrid
