#pragma once

#include <grpcpp/support/status.h>

#include <functional>

#include "absl/status/status.h"

namespace hannan {

// Each completion-queue tag points to one of these. `ok` is whether the operation succeeded.
using CompletionCallback = std::function<void(bool ok)>;

// Abseil and gRPC share their status codes. The message is truncated to fit in a header.
inline grpc::Status ToGrpcStatus(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, 2000))};
}

}  // namespace hannan
