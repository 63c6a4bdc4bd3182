#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

namespace opgrid {

/// The address in `file`, or else in the environment. Empty if there is none. It is a secret.
Expected<std::string> ReadWebhook(const std::filesystem::path& file);

/// Posts a notice for each run that needs one, until stopped. Redis holds the runs that wait, so a
/// restart loses none, and several coordinators share the work.
void KeepPostingNotices(const std::stop_token& stop, Farm& farm, const std::string& webhook,
                        const std::string& pages_url);

}  // namespace opgrid
