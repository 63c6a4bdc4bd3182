#pragma once

#include <memory>
#include <string>
#include <vector>

#include "opgrid/v1/worker.pb.h"
#include "shared/toolchains/toolchain.h"
#include "worker/runners/runner.h"

namespace opgrid {

struct JudgeContext;

/// Where a worker's toolchains with a board get their answers: a pool of boards, or a folder that
/// a person carries. Any thread may use it.
class BoardAccess {
 public:
  virtual ~BoardAccess() = default;

  virtual std::unique_ptr<Runner> MakeRunner(const JudgeContext& context) = 0;

  /// What results depend on beyond this machine. Known once the control has passed.
  virtual std::string Software(const Toolchain& toolchain) = 0;
  /// False while no board is left that could run it.
  virtual bool Serves(const Toolchain& /*toolchain*/) { return true; }
  virtual std::vector<v1::Board> Describe() { return {}; }
};

}  // namespace opgrid
