#pragma once

#include <functional>
#include <string>
#include <vector>

#include "opgrid/v1/trial.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"
#include "shared/compare/tensors.h"

namespace opgrid {

/// Gives the bytes that a Tensor's `data` stands for.
using DataLoader = std::function<Expected<std::string>(const std::string& data)>;

struct OutputComparison {
  /// The worst of any output, with figures over all of them.
  Difference difference;
  /// The outputs that are a mismatch, or under the bound of the trial's task measure.
  std::vector<v1::NamedValue> wrong;
};

/// `precision` is the toolchain's. An error means that the outputs are missing or malformed.
Expected<OutputComparison> CompareOutputs(const v1::Trial& trial, const DataLoader& load_expected,
                                          const std::vector<v1::NamedValue>& outputs,
                                          const DataLoader& load_actual, v1::Precision precision);

/// The verdict, the message and the figures, as a result holds them.
v1::Result ToResult(const Difference& difference);

/// Judges outputs that a result has kept, so the toolchain need not run again. The trial may expect
/// other values than it did then. Outputs that were not kept are passed over.
Expected<v1::Result> JudgeStoredOutputs(v1::Trial trial, const std::vector<v1::NamedValue>& outputs,
                                        v1::Precision precision, const BlobStore& blobs);

}  // namespace opgrid
