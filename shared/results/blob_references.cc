#include "shared/results/blob_references.h"

namespace opgrid {
namespace {

void AddBlobs(const v1::Value& value, Digests& digests) {
  if (value.has_tensor()) digests.insert(value.tensor().data());
  if (value.has_map()) digests.insert({value.map().keys().data(), value.map().values().data()});
  for (const v1::Value& element : value.sequence().elements()) AddBlobs(element, digests);
}

void AddBlobs(const v1::InputOption& option, Digests& digests) {
  if (option.has_tensor()) digests.insert(option.tensor().data());
  if (option.has_onnx_message()) digests.insert(option.onnx_message());
  for (const v1::SampleFile& file : option.samples().files()) digests.insert_range(file.digests());
}

/// Of a Trial or a Sample.
void AddValues(const auto& owner, Digests& digests) {
  for (const v1::NamedValue& input : owner.inputs()) AddBlobs(input.value(), digests);
  for (const v1::ExpectedOutput& output : owner.outputs()) {
    AddBlobs(output.value(), digests);
    if (!output.undecided().empty()) digests.insert(output.undecided());
    if (!output.pieces().empty()) digests.insert(output.pieces());
  }
}

}  // namespace

void AddBlobs(const v1::Trial& trial, Digests& digests) {
  digests.insert(trial.model());
  for (const v1::ExternalFile& file : trial.external_files()) digests.insert(file.digest());
  AddValues(trial, digests);
  for (const v1::Sample& sample : trial.more_samples()) AddValues(sample, digests);
  for (const v1::Sample& sample : trial.calibration()) AddValues(sample, digests);
}

void AddBlobs(const v1::Result& result, Digests& digests) {
  if (!result.log().empty()) digests.insert(result.log());
  for (const v1::NamedValue& output : result.outputs()) AddBlobs(output.value(), digests);
  for (const v1::SampleOutputs& sample : result.kept()) {
    for (const v1::NamedValue& output : sample.values()) AddBlobs(output.value(), digests);
  }
  if (result.has_as_written()) AddBlobs(result.as_written(), digests);
}

void AddBlobs(const v1::Submission& submission, Digests& digests) {
  for (const v1::ModelSource& model : submission.models()) {
    if (!model.unusable().empty()) continue;
    digests.insert(model.digest());
    for (const v1::ExternalFile& file : model.external_files()) digests.insert(file.digest());
    for (const v1::InputOption& option : model.input_options()) AddBlobs(option, digests);
  }
  for (const v1::InputOption& option : submission.input_options()) AddBlobs(option, digests);
  for (const v1::NodeTest& test : submission.survey().node_tests()) {
    digests.insert(test.model());
    digests.insert_range(test.inputs());
  }
  if (submission.has_baseline_report()) digests.insert(submission.baseline_report());
}

}  // namespace opgrid
