#pragma once

#include "graph/verifying/loaded_trial.h"
#include "opgrid/v1/derivation.pb.h"
#include "opgrid/v1/graph_job.pb.h"

// The graph work of docs/fixing.md. An error that is kInvalid is an obstacle.
namespace opgrid {

/// Applies the steps in order, and shards the new model on the trial's inputs.
Expected<v1::Derived> DeriveRewritten(const LoadedTrial& loaded, const v1::Rewriting& rewriting,
                                      const DeriveContext& context);

/// Compares the two models on the reference, and gives the trial that does so on a toolchain.
Expected<v1::Derived> DeriveReseeded(const LoadedTrial& original, const v1::Reseeding& reseeding,
                                     const DeriveContext& context);

/// Cuts the model into parts for a bundle.
Expected<v1::Derived> SplitIntoParts(LoadedTrial loaded, const v1::Splitting& splitting,
                                     const DeriveContext& context);

/// The job that shards a trial's model on the trial's own inputs.
v1::ShardJob JobOnOwnInputs(const v1::Trial& trial);
/// Fails if the model is unusable.
Expected<v1::ShardOutcome> ShardAgain(const v1::ShardJob& job, const DeriveContext& context);

}  // namespace opgrid
