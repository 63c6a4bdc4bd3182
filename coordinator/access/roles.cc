#include "coordinator/access/roles.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

namespace opgrid {
namespace {

using enum Role;

constexpr std::array<std::string_view, 4> kRoleNames = {"read", "submit", "worker", "admin"};

/// docs/security.md has the same table.
const std::map<std::string_view, std::set<Role>> kCallers = {
    {"/opgrid.v1.RunService/Submit", {kSubmit, kAdmin}},
    {"/opgrid.v1.RunService/Cancel", {kSubmit, kAdmin}},
    {"/opgrid.v1.RunService/GetRun", {kRead, kSubmit, kAdmin}},
    {"/opgrid.v1.RunService/ListRuns", {kRead, kSubmit, kAdmin}},
    {"/opgrid.v1.RunService/GetReport", {kRead, kSubmit, kAdmin}},

    {"/opgrid.v1.JobService/Heartbeat", {kWorker, kAdmin}},
    {"/opgrid.v1.JobService/Lease", {kWorker, kAdmin}},
    {"/opgrid.v1.JobService/Complete", {kWorker, kAdmin}},

    // No call lists blobs, so a role reads only those whose digests its other calls reveal.
    {"/opgrid.v1.BlobService/Download", {kRead, kSubmit, kWorker, kAdmin}},
    {"/opgrid.v1.BlobService/FindMissing", {kSubmit, kWorker, kAdmin}},
    {"/opgrid.v1.BlobService/Upload", {kSubmit, kWorker, kAdmin}},

    {"/opgrid.v1.FarmService/ListWorkers", {kRead, kSubmit, kAdmin}},
    {"/opgrid.v1.FarmService/CollectGarbage", {kAdmin}},

    {kPagesMethod, {kRead, kSubmit, kAdmin}},

    {"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
     {kRead, kSubmit, kWorker, kAdmin}},
    {"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
     {kRead, kSubmit, kWorker, kAdmin}},
    // It holds a stream open, unlike Check.
    {"/grpc.health.v1.Health/Watch", {kRead, kSubmit, kWorker, kAdmin}},
};

}  // namespace

std::string_view NameOf(Role role) { return kRoleNames.at(std::to_underlying(role)); }

std::optional<Role> ParseRole(std::string_view name) {
  const auto* const found = std::ranges::find(kRoleNames, name);
  if (found == kRoleNames.end()) return std::nullopt;
  return static_cast<Role>(found - kRoleNames.begin());
}

// Load balancers and probes have no token.
bool IsPublic(std::string_view method) { return method == "/grpc.health.v1.Health/Check"; }

bool MayCall(Role role, std::string_view method) {
  const auto found = kCallers.find(method);
  return found != kCallers.end() && found->second.contains(role);
}

}  // namespace opgrid
