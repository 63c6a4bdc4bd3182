#pragma once

namespace opgrid {

/// A socket between opgrid-guard and its parent. The guard writes one GuardReport to it once the
/// command and all its descendants are gone. End of file on it tells the guard to end them, so the
/// parent's death does that too.
inline constexpr int kGuardSocket = 3;

struct GuardReport {
  int launch_errno = 0;
  int wait_status = 0;
  bool over_memory = false;
};

}  // namespace opgrid
