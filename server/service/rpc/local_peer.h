#pragma once

#include <grpcpp/server_context.h>

#include <string>

#include "absl/status/status.h"

namespace hannan {

// Returns OK if the call comes from a process of the user who runs the server, and is not forwarded
// for someone else. Otherwise returns PermissionDeniedError with the reason. `listen_address` is
// the server's HOST:PORT, on loopback.
absl::Status CheckPeerIsServerUser(const grpc::ServerContext& context,
                                   const std::string& listen_address);

}  // namespace hannan
