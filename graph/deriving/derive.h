#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/verifying/loaded_trial.h"
#include "opgrid/v1/derivation.pb.h"

// docs/follow-ups.md describes each kind of derived trial.
namespace opgrid {

/// Hands over one answer for each request, in order and as soon as it is known. Neighbourhoods or
/// excerpts of one model that follow each other share a walk.
Expected<> Derive(const v1::DeriveJob& job, const Workshop& workshop,
                  const std::function<Expected<>(const v1::Derived&)>& answer);

/// In each of these, an error that is kInvalid is an obstacle, and any other a failure.
Expected<v1::Derived> Convert(const Specimen& specimen, const v1::Conversion& limits,
                              const Workshop& workshop);
Expected<v1::Derived> WrapInGlue(const Specimen& specimen, v1::Wrapping wrapping,
                                 const Workshop& workshop);
Expected<v1::Derived> AllowForRounding(Specimen specimen, const v1::Rounding& rounding,
                                       const Workshop& workshop);
std::vector<Expected<v1::Derived>> CutNeighbourhoods(const Specimen& whole_model,
                                                     std::span<const v1::Neighbourhood> wanted,
                                                     const Workshop& workshop);
v1::Derived DrawOutline(const Specimen& whole_model, const Workshop& workshop);
std::vector<Expected<v1::Derived>> CutExcerpts(const Specimen& whole_model,
                                               std::span<const v1::Excerpt> wanted,
                                               const Workshop& workshop);
Expected<v1::Derived> Vary(const Specimen& single_case, const v1::Variation& variation,
                           const Workshop& workshop);
Expected<v1::Derived> PackTrials(const v1::Packing& packing, const BlobStore& blobs);

}  // namespace opgrid
