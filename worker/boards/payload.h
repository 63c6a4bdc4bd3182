#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "opgrid/v1/export.pb.h"
#include "shared/base/error.h"
#include "worker/judging/judge.h"
#include "worker/runners/runner.h"

namespace opgrid {

// A payload is a folder with all that a device needs for one trial, the script that runs it
// included. It is the same whether ssh, adb or a person carries it.

/// Where Compile leaves a task's payload.
std::filesystem::path PayloadFolder(const Task& task);

/// Takes the task through the toolchain's host step and, if that passes, packs its payload. `host`
/// is null for a toolchain without that step.
Expected<v1::Compilation> Compile(const JudgeContext& context, Runner* host, const Task& task,
                                  const std::stop_token& stop);

/// For a trial that never reaches a board.
Answer AnswerOfHost(const v1::Compilation& compilation);

/// Equal for trials that put the same question to a device, whatever answer they expect.
std::string NameOfPayload(const v1::Trial& trial);

/// Whether the trial is the toolchain's control.
Expected<bool> IsControl(const JudgeContext& context, const v1::Trial& trial);

Expected<std::string> NameInExport(const JudgeContext& context, const v1::Trial& trial);

/// A runner for toolchains with a board, which keeps the process of their host step.
class TwoStepRunner : public Runner {
 public:
  explicit TwoStepRunner(JudgeContext context);

  bool IsAlive() const override { return !host_ || host_->IsAlive(); }

 protected:
  const JudgeContext& context() const { return context_; }
  Runner* host() const { return host_.get(); }

 private:
  const JudgeContext context_;
  const std::unique_ptr<Runner> host_;
};

}  // namespace opgrid
