#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "coordinator/retention/collection_scheduler.h"
#include "coordinator/runs/farm.h"

namespace opgrid {

std::unique_ptr<grpc::Service> MakeFarmService(Farm& farm, const CollectionScheduler& collections);

}  // namespace opgrid
