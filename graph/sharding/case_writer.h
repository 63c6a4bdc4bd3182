#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/sharding/datum.h"
#include "opgrid/v1/plan.pb.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

struct CaseOutput {
  Datum datum;
  /// Declared in place of the datum's own, when that is missing or invented.
  onnx::TypeProto type;
  double noise = 0;
};

struct CaseDraft {
  const Fragment& fragment;
  std::string id;
  std::vector<CaseOutput> outputs;
  /// The node that the case is about, among the fragment's.
  size_t centre = 0;
  v1::Precision precision = v1::PRECISION_UNSPECIFIED;
  std::string second_opinion_fault;
  /// As in v1::Case.
  double magnitude = 0;
};

/// Stores the model and the values that the trial names. `finish` has the last word on the model.
Expected<v1::Trial> WriteTrial(const CaseDraft& draft, const BlobStore& blobs,
                               const std::function<void(onnx::ModelProto&)>& finish = {});

/// Stores the case's model, values and trial. The error is kInvalid if the model is past a limit.
Expected<v1::Case> WriteCase(const CaseDraft& draft, const BlobStore& blobs);

/// Stores the value as far as its doubts let a toolchain be held to it.
Expected<v1::ExpectedOutput> Expect(std::string_view name, const Datum& datum, double noise,
                                    const BlobStore& blobs);

}  // namespace opgrid
