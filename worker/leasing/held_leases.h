#pragma once

#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

namespace opgrid {

/// The leases that a worker's slots hold, for its heartbeat to renew. Any thread may use it.
class HeldLeases {
 public:
  /// Returns the token that asks to drop the job.
  std::stop_token Add(const std::string& token);
  void Remove(const std::string& token);
  std::vector<std::string> Tokens();

  void Drop(const std::string& token);
  /// Also drops every job that is added from now on.
  void DropAll();

 private:
  std::mutex mutex_;
  std::map<std::string, std::stop_source> leases_;
  bool dropping_all_ = false;
};

}  // namespace opgrid
