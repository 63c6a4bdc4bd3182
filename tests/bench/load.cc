// opgrid-load ADDRESS WORKERS TOOLCHAINS PERCENT
//
// Simulated workers for scale.py. Each has a connection of its own, offers one toolchain and
// answers every job at once. It refuses PERCENT of the models, and then every whole model too. They
// only register until a line comes on standard input, and leave when that closes. Meanwhile, the
// seconds since that line, the jobs done, the calls that failed and the seconds of the slowest call
// are printed ten times a second.

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <atomic>
#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "opgrid/v1/job_service.grpc.pb.h"
#include "shared/base/digest.h"
#include "shared/process/stop_signals.h"
#include "shared/program/program.h"
#include "shared/results/verdict.h"
#include "shared/rpc/call.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Stub = v1::JobService::Stub;

// As a real worker has them, for quick jobs and the default lease.
constexpr int kBatch = 64;
constexpr auto kBeatInterval = 7500ms;

struct Load {
  uint64_t percent_refused = 0;
  std::stop_source start;
  std::atomic<uint64_t> done = 0;
  std::atomic<uint64_t> failed_calls = 0;
  std::atomic<double> slowest_call = 0;

  void NoteCallSince(Clock::time_point begin) {
    const double seconds = std::chrono::duration<double>(Clock::now() - begin).count();
    double known = slowest_call;
    while (known < seconds && !slowest_call.compare_exchange_weak(known, seconds)) {
    }
  }
};

Connection ConnectApart(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return {address,
          grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments)};
}

v1::Result TypicalPass() {
  v1::Result pass = MakeResult(v1::VERDICT_PASS, "");
  pass.set_stage(v1::STAGE_COMPARE);
  pass.set_evidence(v1::EVIDENCE_EXECUTED);
  pass.set_seconds(0.002);
  pass.mutable_figures()->set_largest_error(1e-7);
  pass.mutable_figures()->set_cosine_similarity(1);
  pass.mutable_figures()->set_elements(4096);
  return pass;
}

v1::Result TypicalRefusal() {
  v1::Result refusal = MakeResult(v1::VERDICT_UNSUPPORTED, "this slope is not supported");
  refusal.set_stage(v1::STAGE_COMPILE);
  refusal.set_seconds(0.002);
  return refusal;
}

class SimulatedWorker {
 public:
  SimulatedWorker(const std::string& address, const std::string& toolchain, Load& load)
      : connection_(ConnectApart(address)), load_(load) {
    v1::Worker& worker = *heartbeat_.mutable_worker();
    worker.set_id(RandomHex(12));
    v1::Offer& offer = *worker.add_offers();
    offer.set_toolchain(toolchain);
    offer.set_fingerprint(DigestOf(toolchain));
    request_.set_worker(worker.id());
    request_.mutable_wait()->set_seconds(5);
    v1::Demand& demand = *request_.add_demands();
    demand.set_toolchain(toolchain);
    demand.set_fingerprint(offer.fingerprint());
    demand.set_jobs(kBatch);
  }

  void Run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Expected<> done = Step(stop);
      if (done || stop.stop_requested()) continue;
      std::cerr << "a call failed: " + done.error().message + "\n";
      ++load_.failed_calls;
      SleepFor(200ms, stop);
    }
  }

 private:
  /// A whole model that worked would excuse its cases.
  bool Refuses(const v1::Trial& trial) const {
    if (trial.whole_model()) return load_.percent_refused > 0;
    return std::hash<std::string>()(trial.model()) % 100 < load_.percent_refused;
  }

  Expected<> Step(const std::stop_token& stop) {
    if (Clock::now() >= next_beat_) {
      TRY(Call(connection_, stub_, &Stub::Heartbeat, heartbeat_));
      next_beat_ = Clock::now() + kBeatInterval;
    }
    if (SleepFor(kBeatInterval, load_.start.get_token())) return {};
    const auto asked = Clock::now();
    const auto lease = TRY(Call(connection_, stub_, &Stub::Lease, request_, kCallTimeout, stop));
    if (lease.jobs().empty()) return {};
    load_.NoteCallSince(asked);
    v1::CompleteRequest report;
    for (const v1::Job& job : lease.jobs()) {
      v1::Outcome& outcome = *report.add_outcomes();
      outcome.set_token(job.token());
      *outcome.mutable_result() = Refuses(job.trial()) ? refusal_ : pass_;
    }
    const auto reported = Clock::now();
    const auto answer = TRY(Call(connection_, stub_, &Stub::Complete, report));
    load_.NoteCallSince(reported);
    load_.done += lease.jobs_size() - answer.lost_tokens_size();
    return {};
  }

  const Connection connection_;
  Stub stub_{connection_.channel};
  Load& load_;
  const v1::Result pass_ = TypicalPass();
  const v1::Result refusal_ = TypicalRefusal();
  v1::HeartbeatRequest heartbeat_;
  v1::LeaseRequest request_;
  Clock::time_point next_beat_;
};

int Main(int argc, char** argv) {
  if (argc != 5) return 2;
  Load load{.percent_refused = std::stoul(argv[4])};
  std::vector<std::jthread> workers(std::stoul(argv[2]));
  for (size_t index = 0; index < workers.size(); ++index) {
    const std::string toolchain = std::format("simulated@{}", index % std::stoul(argv[3]));
    workers[index] = std::jthread([&load, argv, toolchain](const std::stop_token& stop) {
      SimulatedWorker(argv[1], toolchain, load).Run(stop);
    });
  }

  std::string line;
  std::getline(std::cin, line);
  load.start.request_stop();
  const std::jthread meter([&load, start = Clock::now()](const std::stop_token& stop) {
    while (SleepFor(100ms, stop)) {
      const std::chrono::duration<double> elapsed = Clock::now() - start;
      std::cout << elapsed.count() << ' ' << load.done << ' ' << load.failed_calls << ' '
                << load.slowest_call << '\n';
    }
  });
  std::getline(std::cin, line);
  for (std::jthread& worker : workers) worker.request_stop();
  return 0;
}

}  // namespace
}  // namespace opgrid

int main(int argc, char** argv) { return opgrid::GuardMain(opgrid::Main, argc, argv); }
