#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "coordinator/followups/follow_up.h"

namespace opgrid {

// The questions that several follow-ups ask.

/// Asks for the cell's trial, and takes it through every cell's follow-up. In a run that has given
/// up, what is still missing makes the result an error.
Eventually<v1::Result> DecideCell(Cell cell, const FollowUpContext& context);

struct Attempt {
  v1::Derived derived;
  /// That of the derived trial, or an error for a failure to derive it. Otherwise unset.
  v1::Result result;
};

/// Asks for a derived trial, then for its result.
Eventually<Attempt> TryDerived(const std::string& toolchain, const v1::Derivation& request,
                               const FollowUpContext& context);
/// The same for a form of the cell's case that stands in for it, which may be packed.
Eventually<Attempt> TryOtherForm(const Cell& cell, const v1::Derivation& request,
                                 const FollowUpContext& context);

/// Changes the verdict, and puts the reason before the tool's own words.
void Overrule(v1::Result& result, v1::Verdict verdict, std::string_view reason);

/// If opgrid-graph died on the request, warns that the finding was not checked in this way.
void WarnIfUnanswered(v1::Result& result, const v1::Derived& derived, std::string_view question);

// A search cannot go on after a fault of ours, so these two fail for one.

/// An obstacle is an answer.
Eventually<v1::Derived> DeriveOrFail(const v1::Derivation& request, const FollowUpContext& context);
/// Runs a derived trial in the cell's place, then these follow-ups.
Eventually<v1::Result> RunOrFail(Cell cell, const std::string& trial,
                                 std::initializer_list<FollowUp<Cell>> follow_ups,
                                 const FollowUpContext& context);

}  // namespace opgrid
