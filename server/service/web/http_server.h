#pragma once

#include <memory>
#include <string>

#include "server/service/web/seat_routes.h"

namespace hannan {

// Serves the routes of routes.h, seat_routes.h and play_route.h on its own threads until it is
// destroyed.
class HttpServer {
 public:
  struct Options {
    std::string listen;             // HOST:PORT. Port 0 selects a free port.
    Path tls_certificate, tls_key;  // Both empty for plaintext.
    std::function<void(httplib::Server&)> add_extra_routes;
    Path output_directory;  // Optional: for results that span matches, such as a tournament's.
  };

  // The last three arguments must outlive the server.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Listen(const Options& options,
                                                            const MatchManager& match_manager,
                                                            HumanSeatManager& human_seats,
                                                            HttpPlayService& play_service);
  virtual ~HttpServer() = default;

  // If a browser polled in the last 5 seconds, sleeps 3 seconds for it to fetch the final state.
  virtual void WaitForFinalPoll() const = 0;

  // The URL at which other machines reach the server, such as "http://192.168.1.5:8080".
  virtual const std::string& url() const = 0;
};

}  // namespace hannan
