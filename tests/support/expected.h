#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <utility>

#include "shared/base/error.h"
#include "shared/base/files.h"

namespace opgrid {

/// The value. An error fails the test with its message.
template <typename T>
T Must(Expected<T> outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message);
  return *std::move(outcome);
}

template <typename T>
std::string ErrorOf(const Expected<T>& outcome) {
  return outcome ? "(no error)" : outcome.error().message;
}

inline ScratchFolder TestFolder() {
  return Must(ScratchFolder::CreateIn(std::filesystem::temp_directory_path()));
}

}  // namespace opgrid
