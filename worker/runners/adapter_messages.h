#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shared/base/error.h"
#include "shared/toolchains/toolchain.h"
#include "worker/runners/runner.h"

namespace opgrid {

// The JSON of docs/adapter-protocol.md.

std::string HelloRequest(std::string_view id, const Toolchain& toolchain);
std::string RunRequest(std::string_view id, const Task& task);

/// Fails with the adapter's reason, if it gave one.
Expected<> ReadHelloAnswer(std::string_view json);

/// Adds one line's news to `answer`. Returns whether it was the last line for its task.
Expected<bool> ReadRunAnswer(std::string_view json, const Task& task, Answer& answer);

}  // namespace opgrid
