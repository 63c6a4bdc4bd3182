#include "graph/sharding/shard_model.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "graph/sharding/guess_search.h"
#include "graph/sharding/inputs.h"
#include "graph/sharding/walker.h"
#include "graph/sharding/whole_trial.h"
#include "shared/base/text.h"
#include "shared/sources/option_targets.h"

namespace opgrid {
namespace {

constexpr size_t kRemarksShown = 3;

std::vector<std::string> WalkNotes(const WalkSummary& summary, const v1::ShardOutcome& outcome,
                                   const Inputs& inputs) {
  std::vector<std::string> notes =
      summary.remarks | std::views::take(kRemarksShown) | std::ranges::to<std::vector>();
  if (summary.remarks.size() > kRemarksShown) {
    notes.push_back(std::format("{} could not run or had no reference",
                                Count(summary.remarks.size() - kRemarksShown, "more node")));
  }
  if (summary.refused > 0 && inputs.GeneratesAny()) {
    notes.emplace_back(
        "no generated inputs let every node run; give real ones with --shape, "
        "--value or --input");
  }
  if (summary.stale > 0) {
    notes.push_back(std::format("ignored {}", Count(summary.stale, "stale recorded shape")));
  }
  const size_t weak = std::ranges::count_if(
      outcome.cases(), [](const v1::Case& each) { return !each.weak().empty(); });
  if (weak > 0) {
    notes.push_back(std::format(
        "{}, with empty, constant or non-finite values{}", Count(weak, "weak case"),
        inputs.GeneratesAny() ? "; real inputs (--input NAME=FILE.npy) may prove more" : ""));
  }
  return notes;
}

void DropCases(v1::ShardOutcome& outcome) {
  outcome.clear_cases();
  for (v1::Node& node : *outcome.mutable_model()->mutable_nodes()) {
    node.clear_group_case_id();
    if (node.has_case_id()) node.set_skipped("only whole models were asked for");
  }
}

/// A model's inputs, with the first sample among them, and the later samples.
struct Feed {
  Inputs inputs;
  SampleReader samples;
  std::string first_sample;
};

Expected<Feed> OpenFeed(Inputs inputs, const std::vector<v1::InputOption>& options,
                        const BlobStore& blobs) {
  TRY(inputs.Apply(options, blobs));
  SampleReader samples = TRY(SampleReader::Open(options, inputs.DescribeForSamples(), blobs));
  const SampleValues first = samples.size() > 0 ? TRY(samples.Read(0)) : SampleValues();
  TRY(inputs.Take(first));
  return Feed{std::move(inputs), std::move(samples), first.name};
}

Expected<> AddLaterSamples(Feed& feed, const std::vector<Value>& first, Walker& walker,
                           const BlobStore& blobs, v1::Trial& trial) {
  trial.set_sample_name(feed.first_sample);
  for (size_t index = 1; index < feed.samples.size(); ++index) {
    const SampleValues sample = TRY(feed.samples.Read(index));
    const std::vector<Value> values = TRY(feed.inputs.Exchange(first, sample));
    if (SampleReader::IsForCalibration(index)) {
      *trial.add_calibration() = TRY(StoreSample(trial, sample.name, values, blobs));
    } else {
      *trial.add_more_samples() = TRY(StoreJudgedSample(trial, sample.name, values, walker, blobs));
    }
  }
  return {};
}

/// What is kInvalid is then the fault of the options, and not of the model.
Expected<v1::ShardOutcome> BlameOptions(const Error& error) {
  if (error.kind != Error::Kind::kInvalid) return std::unexpected(error);
  v1::ShardOutcome outcome;
  outcome.set_bad_options(Printable(error.message));
  return outcome;
}

Expected<v1::ShardOutcome> Walk(const v1::ShardJob& job, const LoadedModel& model, Feed& feed,
                                const BlobStore& blobs, Reference& reference) {
  const Inputs& inputs = feed.inputs;
  const onnx::GraphProto& graph = model.proto.graph();
  Walker walker(model, reference);
  std::optional<CaseRecorder> recorder;
  std::optional<PieceTracer> pieces;
  const auto record = [&](const std::vector<Value>& values) {
    const bool with_twins = !job.cases_only() && !job.models_only();
    pieces.emplace(model, reference);
    const auto trace = [&](const Step& step, Scope& scope) {
      if (!job.cases_only()) pieces->Observe(step, scope);
      return true;
    };
    return Walker(model, reference, trace)
        .Record(values, recorder.emplace(graph, blobs, with_twins));
  };

  // The first guess nearly always works, so it is recorded without a rehearsal.
  Guess guess = inputs.FirstGuess();
  guess.seed = job.seed();
  std::vector<Value> values = TRY(inputs.Make(guess));
  WalkSummary summary = record(values);
  if (const std::optional<Guess> better = ImproveGuess(inputs, walker, guess, summary)) {
    guess = *better;
    values = TRY(inputs.Make(guess));
    summary = record(values);
  }

  v1::ShardOutcome outcome = TRY(std::move(*recorder).Finish(graph));
  v1::Model& described = *outcome.mutable_model();
  for (const std::string& name : inputs.GeneratedNames()) described.add_generated_inputs(name);
  if (!job.cases_only()) {
    const auto add_samples = [&](v1::Trial& trial) {
      return AddLaterSamples(feed, values, walker, blobs, trial);
    };
    const Expected<> written = WriteWholeTrial(job, {graph, values, summary, *pieces}, walker,
                                               add_samples, blobs, described);
    if (!written && written.error().message.starts_with("--")) return BlameOptions(written.error());
    TRY(written);
  }
  if (job.models_only()) DropCases(outcome);
  // A toolchain is no more to blame where the reference itself cannot get through.
  described.set_defect(Printable(model.defect.empty() ? summary.obstacle : model.defect));
  described.set_second_opinion_fault(summary.demands.second_opinion_fault);
  if (!model.defect.empty()) described.add_notes("it is not valid ONNX: " + described.defect());
  for (const auto& notes : {model.notes, feed.samples.Notes(), inputs.Notes(guess),
                            WalkNotes(summary, outcome, inputs)}) {
    for (const std::string& note : notes) described.add_notes(Printable(note));
  }
  return outcome;
}

Expected<v1::ShardOutcome> ShardUsable(const v1::ShardJob& job, const BlobStore& blobs,
                                       Reference& reference) {
  const LoadedModel model = TRY(LoadModel(job.source(), blobs));
  const std::vector<v1::InputOption> options(std::from_range, job.options());
  Expected<Feed> feed = OpenFeed(TRY(Inputs::Of(model.proto.graph())), options, blobs);
  if (!feed) return BlameOptions(feed.error());
  v1::ShardOutcome outcome = TRY(Walk(job, model, *feed, blobs, reference));
  *outcome.mutable_targets() = FindOptionTargets(model.proto.graph());
  return outcome;
}

}  // namespace

Expected<v1::ShardOutcome> ShardModel(const v1::ShardJob& job, const BlobStore& blobs,
                                      Reference& reference) {
  Expected<v1::ShardOutcome> outcome = ShardUsable(job, blobs, reference);
  if (outcome || outcome.error().kind != Error::Kind::kInvalid) return outcome;
  v1::ShardOutcome unusable;
  unusable.mutable_model()->set_unusable(Printable(outcome.error().message));
  return unusable;
}

}  // namespace opgrid
