#pragma once

#include <grpcpp/support/client_interceptor.h>

#include <filesystem>
#include <memory>
#include <vector>

#include "shared/base/error.h"

namespace opgrid {

using Interceptors =
    std::vector<std::unique_ptr<grpc::experimental::ClientInterceptorFactoryInterface>>;

/// What adds the token to every call of a channel; nothing if there is no token. An empty
/// `token_file` leaves it to the environment.
Expected<Interceptors> TokenInterceptors(std::filesystem::path token_file);

}  // namespace opgrid
