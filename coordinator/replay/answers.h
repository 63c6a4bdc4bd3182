#pragma once

#include <string>

#include "coordinator/replay/eventually.h"
#include "opgrid/v1/derivation.pb.h"
#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/worker.pb.h"

namespace opgrid {

/// All that a follow-up may ask about its run. Asking for what is missing is how work gets started.
class Answers {
 public:
  virtual ~Answers() = default;

  /// The result of a trial on a toolchain.
  virtual Eventually<v1::Result> Run(const std::string& toolchain, const std::string& trial) = 0;
  virtual Eventually<v1::Derived> Derive(const v1::Derivation& request) = 0;

  /// Those of the offer that the toolchain's column is pinned to.
  virtual v1::Abilities AbilitiesOf(const std::string& toolchain) const = 0;

  /// That offer's. Empty if there is none.
  virtual std::string FingerprintOf(const std::string& /*toolchain*/) const { return ""; }

  /// Why the missing answers will never come. Empty while the run goes on.
  virtual std::string WhyGivenUp() const { return ""; }
  /// Whether opgrid-graph has to start anyway, which makes one more request cheap.
  virtual bool WillDerive() const { return false; }
  /// While this is on, a missing result that the cache holds may be given at once. A search through
  /// known results then takes one replay, and not one for each step.
  virtual void LookAhead(bool /*is_on*/) {}
};

}  // namespace opgrid
