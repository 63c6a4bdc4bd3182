#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <thread>

#include "shared/base/error.h"
#include "shared/process/subprocess.h"

namespace opgrid {

/// Keeps a program running for as long as it exists, and then ends it.
class Supervisor {
 public:
  /// Both functions are called on the supervisor's own thread. `on_failure` says that the program
  /// keeps dying and will not be started again.
  Supervisor(Command command, std::function<void(std::string_view)> on_line,
             std::function<void(const Error&)> on_failure);

 private:
  std::jthread thread_;
};

}  // namespace opgrid
