#pragma once

#include <string>
#include <string_view>

#include "opgrid/v1/result.pb.h"

namespace opgrid {

/// A message less its numbers, addresses and the names that cases have. Signals, exit statuses and
/// words such as int8 stay. A tool may complain of each layer, so a line that repeats counts once,
/// and one that was cut short not at all.
std::string WithoutParticulars(std::string_view message);

/// The same, and with each shape as one number, so that ranks do not tell two messages apart.
std::string WithoutShapes(std::string message);

/// A result without what differs from one model to the next: its verdict, its stage, and the
/// gist of its message. Wrong outputs have one symptom, since a wrong shape here is a wrong value
/// further on.
std::string Symptom(const v1::Result& result);

/// Whether both are findings with one symptom. Where one has a case's canonical name, the other
/// may have any.
bool FailAlike(const v1::Result& a, const v1::Result& b);

/// Damage that rounding errors do not add up to, however large they are.
bool IsUnlikeRounding(v1::Damage damage);

}  // namespace opgrid
