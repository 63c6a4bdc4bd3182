#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>

#include "coordinator/access/certificate.h"
#include "coordinator/access/gate.h"
#include "shared/rpc/reloaded.h"

namespace opgrid {

/// With these, gRPC asks `gate` about every call of every service, before it reads the request.
/// A null `certificate` means no TLS.
std::shared_ptr<grpc::ServerCredentials> GatedCredentials(
    std::unique_ptr<Gate> gate, std::shared_ptr<Reloaded<Certificate>> certificate);

}  // namespace opgrid
