#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// What a reader must know about how the run went, a sentence each. Unlike a gap, a note does not
/// change the status.
std::vector<std::string> ListNotes(const v1::Run& run);

/// Those, then the notes of the comparison.
std::vector<std::string> ListAllNotes(const v1::Report& report);

}  // namespace opgrid
