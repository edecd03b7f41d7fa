#pragma once

#include <functional>
#include <memory>

#include "client/sdk/endpoint.h"
#include "hannan/v1/control.pb.h"

namespace hannan {

// A client of the Control service in control.proto. Every method blocks.
class ControlClient {
 public:
  static absl::StatusOr<std::unique_ptr<ControlClient>> Connect(const Endpoint& endpoint);
  virtual ~ControlClient() = default;

  virtual absl::StatusOr<v1::CreateReply> Create(const v1::CreateRequest& request) = 0;
  virtual absl::StatusOr<v1::MatchList> List() = 0;
  virtual absl::Status Watch(const std::string& match,
                             const std::function<void(const v1::MatchStatus&)>& on_status) = 0;
  virtual absl::StatusOr<v1::MatchStatus> Cancel(const std::string& match) = 0;
  virtual absl::Status Download(
      const std::string& match,
      const std::function<absl::Status(const v1::FileChunk&)>& on_chunk) = 0;
};

}  // namespace hannan
