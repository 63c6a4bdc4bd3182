#pragma once

#include "graph/reference/reference.h"
#include "opgrid/v1/graph_job.pb.h"
#include "shared/blobs/blob_store.h"

// docs/survey.md describes which cases a survey has.
namespace opgrid {

/// Stores the cases of some of a survey's operators and patterns.
Expected<v1::ShardOutcome> GenerateCases(const v1::SurveyPart& part, Reference& reference,
                                         const BlobStore& blobs);

/// Stores one further case. The error is kInvalid if there is none at that point.
Expected<v1::Case> GenerateCaseAt(const v1::SurveyPoint& point, Reference& reference,
                                  const BlobStore& blobs);

}  // namespace opgrid
