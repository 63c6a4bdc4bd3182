#pragma once

#include <stop_token>
#include <string>

#include "shared/base/error.h"

// An address may be a secret, so no error repeats more of it than the host.
namespace opgrid {

Expected<> CheckHttpUrl(const std::string& url);

/// Succeeds for a status of 2xx. It follows no redirect, and takes at most 10 s.
Expected<> PostJson(const std::string& url, const std::string& json, const std::stop_token& stop);

}  // namespace opgrid
