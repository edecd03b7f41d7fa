#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "server/service/matches/match_manager.h"

namespace hannan {

// Returns the Control service of control.proto. It runs on gRPC's threads, so a slow call never
// blocks the event loop.
std::unique_ptr<grpc::Service> NewControlService(MatchManager& match_manager);

}  // namespace hannan
