#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "coordinator/retention/janitor.h"
#include "coordinator/runs/farm.h"

namespace opgrid {

std::unique_ptr<grpc::Service> MakeFarmService(Farm& farm, const Janitor& janitor);

}  // namespace opgrid
