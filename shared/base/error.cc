#include "shared/base/error.h"

#include <cerrno>
#include <system_error>

namespace opgrid {

std::unexpected<Error> SystemError(std::string_view action, std::string_view subject) {
  const int cause = errno;
  return std::unexpected(Error{
      cause == ENOSPC || cause == EDQUOT ? Error::Kind::kFull : Error::Kind::kFailed,
      std::format("cannot {} {}: {}", action, subject, std::generic_category().message(cause))});
}

}  // namespace opgrid
