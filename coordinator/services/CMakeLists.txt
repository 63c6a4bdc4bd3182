opgrid_library(
  LINKS coordinator_access coordinator_metrics coordinator_retention coordinator_webhook
        gRPC::grpc++_reflection)
