#include "shared/base/error.h"

#include <cerrno>
#include <system_error>

namespace opgrid {

std::unexpected<Error> SystemError(std::string_view action, std::string_view subject) {
  const std::string cause = std::generic_category().message(errno);
  return Failed("cannot {} {}: {}", action, subject, cause);
}

}  // namespace opgrid
