#pragma once

#include <string>
#include <string_view>

#include "opgrid/v1/run.pb.h"

// A survey's page is made to be published, so it tells nothing of the farm that ran it.
namespace opgrid {

/// Cuts each absolute path down to its file's name, and drops URLs and IP addresses.
std::string WithoutPlaces(std::string_view text);

/// A message that may be published. That of an error is about the farm, in words that no pattern
/// can foresee, so none of it is kept.
std::string PublicMessage(v1::Verdict verdict, std::string_view message);

/// The report, with gaps and notes that name no worker, path or model.
v1::Report WithPublicRemarks(v1::Report report);

}  // namespace opgrid
