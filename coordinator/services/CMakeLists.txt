opgrid_library(
  LINKS coordinator_access coordinator_metrics coordinator_retention gRPC::grpc++_reflection)
