#pragma once

#include <grpcpp/grpcpp.h>

#include <stop_token>

#include "client/sdk/endpoint.h"

// Internal to the SDK.
namespace hannan {

// Connects to `endpoint`, which ResolveEndpoint returned. Returns UnavailableError after
// `wait_seconds`, or after a failed attempt once `stop` is requested.
absl::StatusOr<std::shared_ptr<grpc::Channel>> ConnectChannel(const Endpoint& endpoint,
                                                              double wait_seconds,
                                                              const std::stop_token& stop = {});

inline absl::Status FromGrpcStatus(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace hannan
