#include "shared/program/complaint.h"

#include <spdlog/spdlog.h>

#include "shared/base/text.h"

namespace opgrid {

void Complaint::NoteMessage(const std::string& message) {
  if (std::exchange(last_, message) == message) return;
  if (message.empty()) {
    spdlog::info("{}: working again", subject_);
  } else {
    spdlog::warn("{}: {}; retrying", subject_, Printable(message));
  }
}

}  // namespace opgrid
