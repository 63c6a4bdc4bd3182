#pragma once

#include <string>

#include "opgrid/v1/result.pb.h"

namespace opgrid {

/// A result without what differs from one model to the next: its verdict, its stage, and its
/// message less numbers and the names that cases have. Signals and exit statuses stay. Wrong
/// outputs have one symptom, since a wrong shape here is a wrong value further on.
std::string Symptom(const v1::Result& result);

/// Whether both are findings with one symptom. Where one has a case's canonical name, the other
/// may have any.
bool FailAlike(const v1::Result& a, const v1::Result& b);

}  // namespace opgrid
