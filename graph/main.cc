// The child process that does all graph work, so that a model can end nothing but it.
#include <malloc.h>
#include <sys/resource.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <print>
#include <string_view>

#include "graph/deriving/derive.h"
#include "graph/sharding/shard_model.h"
#include "graph/survey/generator.h"
#include "shared/base/files.h"
#include "shared/planning/graph_child.h"

namespace opgrid {
namespace {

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
    std::to_array<Subcommand>({{"derive", DeriveTrials}, {"shard", Shard}});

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
  const opgrid::Expected<> outcome = opgrid::Run({argv, static_cast<size_t>(argc)});
  if (!outcome) std::println(stderr, "{}", outcome.error().message);
  const bool lacks_room = !outcome && outcome.error().kind == opgrid::Error::Kind::kFull;
  const int failure = lacks_room ? opgrid::kNoRoomStatus : 1;
  // Taking the operator schemas apart again would only waste time.
  std::_Exit(outcome ? 0 : failure);
}
