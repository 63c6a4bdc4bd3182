#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace opgrid {

/// The lost blobs that a run has come across. All but the user's own files can be made again, so
/// whoever meets a loss notes it here and waits, and the run's driver repairs it.
class Losses {
 public:
  struct Pending {
    /// By toolchain, the trials whose results must be run again.
    std::map<std::string, std::vector<std::string>> results;
    /// More than a result's own log or outputs is lost.
    bool needs_sharding = false;
  };

  // Each returns false if repairs have not helped. The loss then stands.

  bool NoteResult(const std::string& toolchain, const std::string& trial, bool lacks_input);
  /// `message` names the blob.
  bool NoteFailure(const std::string& message);

  bool IsPending() const { return !noted_.empty(); }
  /// Whether there has been a repair, after which nothing is taken for granted.
  bool HasHappened() const { return !repairs_.empty(); }
  Pending TakePending();
  /// For when the user's own files are lost.
  void GiveUp() { has_given_up_ = true; }

 private:
  bool Note(const std::string& subject);

  Pending pending_;
  std::set<std::string> noted_;
  std::map<std::string, int> repairs_;
  bool has_given_up_ = false;
};

}  // namespace opgrid
