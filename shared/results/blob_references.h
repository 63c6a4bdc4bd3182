#pragma once

#include <set>
#include <string>

#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/run.pb.h"
#include "opgrid/v1/trial.pb.h"

namespace opgrid {

using Digests = std::set<std::string>;

/// Each adds the digests of the blobs that the message refers to.
void AddBlobs(const v1::Trial& trial, Digests& digests);
void AddBlobs(const v1::Result& result, Digests& digests);
void AddBlobs(const v1::Submission& submission, Digests& digests);

}  // namespace opgrid
