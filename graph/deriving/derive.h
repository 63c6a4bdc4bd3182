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
Expected<> Derive(const v1::DeriveJob& job, const DeriveContext& context,
                  const std::function<Expected<>(const v1::Derived&)>& answer);

bool IsWithin(const LoadedTrial& loaded, const v1::Conversion& limits);
/// The result is not checked.
Expected<Draft> ConvertDraft(const LoadedTrial& loaded, const v1::Conversion& limits);

/// In each of these, an error that is kInvalid is an obstacle, and any other a failure.
Expected<v1::Derived> Convert(const LoadedTrial& loaded, const v1::Conversion& limits,
                              const DeriveContext& context);
Expected<v1::Derived> WrapInGlue(const LoadedTrial& loaded, v1::Wrapping wrapping,
                                 const DeriveContext& context);
Expected<v1::Derived> AllowForRounding(LoadedTrial loaded, const v1::Rounding& rounding,
                                       const DeriveContext& context);
Expected<v1::Derived> TraceErrors(const LoadedTrial& whole_model, const v1::Tracing& tracing,
                                  const DeriveContext& context);
std::vector<Expected<v1::Derived>> CutNeighbourhoods(const LoadedTrial& whole_model,
                                                     std::span<const v1::Neighbourhood> wanted,
                                                     const DeriveContext& context);
v1::Derived DrawOutline(const LoadedTrial& whole_model, const DeriveContext& context);
std::vector<Expected<v1::Derived>> CutExcerpts(const LoadedTrial& whole_model,
                                               std::span<const v1::Excerpt> wanted,
                                               const DeriveContext& context);
Expected<v1::Derived> Vary(const LoadedTrial& single_case, const v1::Variation& variation,
                           const DeriveContext& context);
Expected<v1::Derived> PackTrials(const v1::Packing& packing, const BlobStore& blobs);

}  // namespace opgrid
