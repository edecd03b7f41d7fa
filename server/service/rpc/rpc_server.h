#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/service/loop/threaded_executor.h"
#include "server/service/session/seat_link.h"

namespace hannan {

class MatchManager;

// The gRPC endpoint and the event loop. The thread that calls Run serves every seat's stream and
// the executor's tasks from one completion queue.
class RpcServer {
 public:
  using AdmitCallback = std::function<absl::StatusOr<Admission>(const v1::Join&, SeatLink&)>;

  struct Options {
    std::string listen;                    // HOST:PORT. Port 0 selects a free port.
    std::string local_socket;              // Optional: a Unix socket to listen on as well.
    std::string tls_certificate, tls_key;  // PEM text; both empty for plaintext.
    int max_message_bytes = 0;
    AdmitCallback admit;
    // If set, the Control service, health checks and reflection are served too.
    MatchManager* match_manager = nullptr;
  };

  // Returns UnavailableError if the address cannot be bound. `executor` and the MatchManager must
  // outlive the server.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Listen(const Options& options,
                                                           ThreadedExecutor& executor);
  // Waits up to one second for streams to drain, and cancels the rest.
  virtual ~RpcServer() = default;

  // HOST:PORT, with the port that was bound.
  virtual const std::string& address() const = 0;

  // Serves until `is_done`, which is checked after every event, returns true. Calls `tick` every 50
  // ms. Call at most once.
  virtual void Run(const std::function<void()>& tick, const std::function<bool()>& is_done) = 0;
};

}  // namespace hannan
