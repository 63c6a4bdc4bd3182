#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"
#include "shared/rpc/connection.h"

namespace opgrid {

// The calls of v1.RunService. Each rides out an outage, as Persist does.

Expected<std::string> SubmitRun(const Connection& coordinator, const v1::Submission& submission,
                                const std::stop_token& stop = {});
Expected<v1::Run> GetRun(const Connection& coordinator, const std::string& run,
                         std::chrono::milliseconds wait = {}, const std::stop_token& stop = {});
Expected<std::vector<v1::Run>> ListRuns(const Connection& coordinator, uint32_t limit,
                                        bool unfinished_only = false,
                                        const std::stop_token& stop = {});
Expected<v1::Report> GetReport(const Connection& coordinator, const std::string& run,
                               const std::stop_token& stop = {});
Expected<> CancelRun(const Connection& coordinator, const std::string& run,
                     const std::stop_token& stop = {});

}  // namespace opgrid
