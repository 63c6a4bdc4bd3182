// The child process that does all graph work, so that a model can end nothing but it.
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <print>
#include <string_view>

#include "graph/core/fragment_id.h"
#include "graph/deriving/derive.h"
#include "graph/sharding/shard_model.h"
#include "graph/survey/generator.h"
#include "shared/base/files.h"
#include "shared/planning/graph_child.h"

namespace opgrid {
namespace {

/// Taking the operator schemas apart again would only waste time.
[[noreturn]] void ExitWith(const Expected<>& outcome) {
  if (outcome) std::_Exit(0);
  std::println(stderr, "{}", outcome.error().message);
  std::_Exit(outcome.error().kind == Error::Kind::kFull ? kNoRoomStatus : 1);
}

template <typename Job>
Expected<Job> ReadJob() {
  Job job;
  if (!job.ParseFromString(TRY(ReadFile(kJobFile)))) return Failed("the job is damaged");
  return job;
}

Expected<> Shard(const BlobStore& blobs) {
  const auto job = TRY(ReadJob<v1::ShardJob>());
  Reference reference(
      TRY(Watch::Open(kRunningFile, {job.fatal_ids().begin(), job.fatal_ids().end()})));
  const v1::ShardOutcome outcome =
      TRY(job.has_survey() ? GenerateCases(job.survey(), reference, blobs)
                           : ShardModel(job, blobs, reference));
  return WriteFile(kOutcomeFile, outcome.SerializeAsString());
}

/// Makes ONNX and ONNX Runtime fill their tables, which they do on first use.
Expected<> RunSomeNode(Reference& reference) {
  Fragment fragment{.nodes = {{}}, .outputs = {"y"}, .dialect = {{{"", 13}}}};
  fragment.nodes[0].set_op_type("SequenceEmpty");
  fragment.nodes[0].add_output("y");
  TRY(reference.Run(fragment, FragmentId(fragment)));
  return {};
}

/// Loading the libraries and their schemas takes as long as sharding a small model. So that is done
/// once, and each job gets a fork, in which it can leave nothing behind for the next.
Expected<> ShardOnDemand(const BlobStore& blobs) {
  Reference warm;
  TRY(RunSomeNode(warm));
  while (std::getchar() != EOF) {
    const pid_t child = fork();
    if (child == 0) {
      // If the guard is killed, only this process's parent is ended with it.
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      ExitWith(Shard(blobs));
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) return SystemError("start", "a process");
    // The parent learns how a job has failed from how this process ends.
    if (WIFSIGNALED(status)) std::raise(WTERMSIG(status));
    if (status != 0) std::_Exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
    std::println(stderr, "{}", kJobDone);
  }
  return {};
}

Expected<> DeriveTrials(const BlobStore& blobs) {
  const auto job = TRY(ReadJob<v1::DeriveJob>());
  Reference reference(
      TRY(Watch::Open(kRunningFile, {job.fatal_ids().begin(), job.fatal_ids().end()})));
  int index = 0;
  return Derive(job, {blobs, reference}, [&](const v1::Derived& answer) {
    return ReplaceFile(std::to_string(index++), answer.SerializeAsString());
  });
}

struct Subcommand {
  std::string_view name;
  Expected<> (*run)(const BlobStore&);
};

constexpr auto kSubcommands =
    std::to_array<Subcommand>({{"derive", DeriveTrials}, {"shard", ShardOnDemand}});

Expected<> Run(std::span<char*> arguments) {
  for (const Subcommand& subcommand : kSubcommands) {
    if (arguments.size() != 3 || arguments[1] != subcommand.name) continue;
    return subcommand.run(TRY(BlobStore::Open(arguments[2])));
  }
  return Invalid("opgrid runs this program itself, as opgrid-graph COMMAND BLOB_FOLDER");
}

}  // namespace
}  // namespace opgrid

// NOLINTNEXTLINE(bugprone-exception-escape): the parent takes an abort like any other crash.
int main(int argc, char** argv) {
  // The reference is expected to crash now and then.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // Tensors come and go, and fresh pages for each would cost more than most operators.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  opgrid::ExitWith(opgrid::Run({argv, static_cast<size_t>(argc)}));
}
