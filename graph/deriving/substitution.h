#pragma once

#include <string_view>

#include "graph/verifying/loaded_trial.h"
#include "opgrid/v1/derivation.pb.h"

namespace opgrid {

/// Puts a toolchain's value in the place of the reference's. It may have another type, and lack
/// axes of size 1. Returns whether it fits.
bool ReplaceValue(std::string_view name, const Value& value, Scope& scope);

/// Judges outputs of the reference as a toolchain's would be, on the trial's own inputs.
Expected<v1::Result> JudgeComputed(v1::Trial trial, const Data& outputs, v1::Precision precision,
                                   const BlobStore& blobs);

Expected<v1::Derived> Substitute(LoadedTrial whole_model, const v1::Substitution& substitution,
                                 const DeriveContext& context);

}  // namespace opgrid
