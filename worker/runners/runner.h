#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/trial.pb.h"
#include "shared/base/error.h"
#include "shared/process/subprocess.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// A shell, or a container's init, reports a signal as this status plus its number.
inline constexpr int kSignalBase = 128;

/// A trial laid out as files. Here and in Answer, a Tensor's `data` is a file in the folder.
struct Task {
  std::filesystem::path folder;
  std::string model;
  std::vector<v1::NamedValue> inputs;
  const v1::Trial& trial;
  /// The inputs of the trial's further samples. The second is empty unless the toolchain needs it.
  std::vector<std::vector<v1::NamedValue>> more_inputs;
  std::vector<std::vector<v1::NamedValue>> calibration;
};

/// What the toolchain said and computed, before anything is compared.
struct Answer {
  v1::Result result;
  std::vector<v1::NamedValue> outputs;
  /// For each of the task's `more_inputs`. Empty if the adapter does not know of them.
  std::vector<std::vector<v1::NamedValue>> more_outputs;
  /// Why wrong outputs would prove nothing. Usually empty.
  std::string doubt;
  std::string log;
  /// The tool ran in a process that served this task alone.
  bool is_contained = false;
  /// The outputs have been compared already, and the result says how that went.
  bool is_judged = false;
};

/// Puts tasks to one toolchain, one at a time.
class Runner {
 public:
  virtual ~Runner() = default;

  /// A toolchain that fails the task gives an Answer. An error means that it was never asked.
  virtual Expected<Answer> Run(const Task& task, const std::stop_token& stop) = 0;

  /// False once the process that ran the earlier tasks is gone. It then takes no more.
  virtual bool IsAlive() const = 0;
  /// Whether the tool had a process of its own for every task so far.
  virtual bool KeepsTasksApart() const { return false; }
};

/// For the toolchain's command or adapter. `scratch` is a folder that outlives the runner.
std::unique_ptr<Runner> MakeRunner(const Toolchain& toolchain,
                                   const std::filesystem::path& scratch);
std::unique_ptr<Runner> MakeAdapterRunner(const Toolchain& toolchain,
                                          const std::filesystem::path& scratch);
std::unique_ptr<Runner> MakeCommandRunner(const Toolchain& toolchain,
                                          const std::filesystem::path& scratch);

/// The result for a process that ended without an answer, or was never started.
Expected<v1::Result> ResultOfAbnormalExit(const Exit& exit, const Toolchain& toolchain,
                                          std::string_view last_words);

}  // namespace opgrid
