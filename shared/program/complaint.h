#pragma once

#include <string>

#include "shared/base/error.h"

namespace opgrid {

/// Logs the error of something that is retried once, however often the same one repeats.
class Complaint {
 public:
  explicit Complaint(std::string subject) : subject_(std::move(subject)) {}

  /// Returns whether it succeeded.
  template <typename T>
  bool Note(const Expected<T>& outcome) {
    NoteMessage(outcome ? "" : outcome.error().message);
    return outcome.has_value();
  }

 private:
  void NoteMessage(const std::string& message);

  std::string subject_;
  std::string last_;
};

}  // namespace opgrid
