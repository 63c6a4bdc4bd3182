#pragma once

#include <functional>
#include <string>
#include <vector>

#include "coordinator/followups/follow_up.h"
#include "tests/support/expected.h"

namespace opgrid {

/// Stands in for a farm. A test says what the toolchain and opgrid-graph answer.
struct FakeAnswers : Answers {
  Eventually<v1::Result> Run(const std::string& /*toolchain*/, const std::string& trial) override {
    asked.push_back(trial);
    return run(trial);
  }
  Eventually<v1::Derived> Derive(const v1::Derivation& request) override { return derive(request); }
  v1::Abilities AbilitiesOf(const std::string& /*toolchain*/) const override { return abilities; }

  std::function<Eventually<v1::Result>(const std::string& trial)> run;
  std::function<Eventually<v1::Derived>(const v1::Derivation&)> derive;
  v1::Abilities abilities;
  /// The trials, in order.
  std::vector<std::string> asked;

  v1::Submission submission;
  v1::Plan plan;
  ScratchFolder folder = TestFolder();
  BlobStore blobs = Must(BlobStore::Open(folder.path()));
  FollowUpContext context{submission, plan, *this, blobs};
};

}  // namespace opgrid
