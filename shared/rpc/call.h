#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/support/status.h>

#include <chrono>
#include <stop_token>

#include "shared/base/error.h"
#include "shared/rpc/connection.h"

namespace opgrid {

inline constexpr std::chrono::seconds kCallTimeout{30};

grpc::Status ToStatus(const Expected<>& outcome);
Expected<> FromStatus(const grpc::Status& status, const Connection& connection);

/// Makes one unary call. `method` is a member of `stub`.
template <typename Stub, typename Request, typename Response>
Expected<Response> Call(const Connection& connection, Stub&& stub,
                        grpc::Status (std::remove_reference_t<Stub>::*method)(grpc::ClientContext*,
                                                                              const Request&,
                                                                              Response*),
                        const Request& request, std::chrono::milliseconds timeout = kCallTimeout,
                        const std::stop_token& stop = {}) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + timeout);
  const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
  Response response;
  TRY(FromStatus((stub.*method)(&context, request, &response), connection));
  return response;
}

}  // namespace opgrid
