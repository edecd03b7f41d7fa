#include "server/service/web/http_server.h"

#include <httplib.h>

#include <thread>

#include "absl/strings/numbers.h"
#include "server/service/web/address.h"
#include "server/service/web/connection_threads.h"
#include "server/service/web/play_route.h"
#include "server/service/web/routes.h"

namespace hannan {
namespace {

class HttplibServer final : public HttpServer {
 public:
  absl::Status Start(const Options& options, const MatchManager& match_manager,
                     HumanSeatManager& human_seats, HttpPlayService& play_service) {
    const bool tls = !options.tls_key.empty();
    server_ = tls ? std::make_unique<httplib::SSLServer>(options.tls_certificate.c_str(),
                                                         options.tls_key.c_str())
                  : std::make_unique<httplib::Server>();
    // The default options would let two servers share a port.
    server_->set_socket_options([this](int socket) {
      socket_ = socket;
      const int enable = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &enable, sizeof enable);
    });
    server_->new_task_queue = [] { return new ConnectionThreads(); };
    server_->set_tcp_nodelay(true);  // httplib writes a response's headers and body separately.
    server_->set_keep_alive_max_count(std::numeric_limits<int>::max());
    // Longer than a page's pause between polls. An idle connection delays the exit by this much.
    server_->set_keep_alive_timeout(2);
    server_->set_read_timeout(2);
    server_->set_default_headers({{"Cache-Control", "no-store"},
                                  {"X-Content-Type-Options", "nosniff"},
                                  {"X-Frame-Options", "DENY"}});
    if (options.add_extra_routes) options.add_extra_routes(*server_);
    AddRoutes(match_manager, options.output_directory, *server_);
    AddSeatRoutes(match_manager, human_seats, *server_);
    AddPlayRoute(play_service, human_seats, *server_);
    server_->set_post_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          const bool is_browser = request.get_header_value("User-Agent").starts_with("Mozilla");
          if (is_browser && response.status == 200 && request.path.starts_with("/api/")) {
            last_browser_request_ = std::chrono::steady_clock::now();
          }
        });

    const std::size_t colon = options.listen.rfind(':');
    const std::string host = options.listen.substr(0, colon);
    const std::string bind_host = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
    int port = -1;
    if (!absl::SimpleAtoi(options.listen.substr(colon + 1), &port) || port > 65535) port = -1;
    if (port > 0 && !server_->bind_to_port(bind_host, port)) port = -1;
    if (port == 0) port = server_->bind_to_any_port(bind_host);
    if (port < 0) {
      return absl::UnavailableError(absl::StrCat("cannot serve HTTP on ", options.listen,
                                                 ": the port is in use, or the host is not this "
                                                 "machine; choose another --http HOST:PORT"));
    }
    listen(socket_, SOMAXCONN);  // httplib's backlog of 5 is too small for a class.
    url_ = (tls ? "https://" : "http://") +
           ResolvePublicAddress(absl::StrCat(host, ":", port), options.tls_certificate);
    thread_ = std::jthread([this] {
      server_->listen_after_bind();
      stopped_ = true;
    });
    // stop() has no effect until the server is running.
    while (!server_->is_running() && !stopped_) std::this_thread::yield();
    return absl::OkStatus();
  }

  ~HttplibServer() override { server_->stop(); }

  void WaitForFinalPoll() const override {
    using std::chrono::seconds;
    if (std::chrono::steady_clock::now() < last_browser_request_.load() + seconds(5)) {
      std::this_thread::sleep_for(seconds(3));
    }
  }

  const std::string& url() const override { return url_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  int socket_ = -1;
  std::string url_;
  std::atomic<TimePoint> last_browser_request_ = TimePoint::min();
  std::atomic<bool> stopped_ = false;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Listen(const Options& options,
                                                               const MatchManager& match_manager,
                                                               HumanSeatManager& human_seats,
                                                               HttpPlayService& play_service) {
  auto server = std::make_unique<HttplibServer>();
  HANNAN_RETURN_IF_ERROR(server->Start(options, match_manager, human_seats, play_service));
  return server;
}

}  // namespace hannan
