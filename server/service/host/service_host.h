#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "server/service/loop/signals.h"
#include "server/service/matches/match_manager.h"
#include "server/service/rpc/rpc_server.h"
#include "server/service/web/address.h"
#include "server/service/web/http_server.h"
#include "server/service/web/public_url.h"

namespace hannan {

// Owns a MatchManager, its event loop, and its gRPC and HTTP servers. Used by `run`, `serve`,
// `check` and `tournament`.
class ServiceHost {
 public:
  struct Options {
    MatchManager::Options match_manager;
    RpcServer::Options server;
    bool enable_control_service = false;
    std::optional<HttpServer::Options> http;
    std::optional<PublicUrl> public_url;  // Set behind a reverse proxy.
    bool http_leaves_on_error = false;    // As in HttpPlayService::Options.
  };

  // Installs the signal handlers and starts listening.
  static absl::StatusOr<std::unique_ptr<ServiceHost>> Start(Options options, AccessControl access);

  // Joins the workers first, because they may still be using the MatchManager.
  ~ServiceHost() {
    play_service_.Stop();
    if (GetCaughtSignal() == 0) play_service_.WaitForEndDelivery();
    if (http_server_ && GetCaughtSignal() == 0) http_server_->WaitForFinalPoll();
    rpc_server_.reset();
    executor_.JoinWorkers();
  }

  MatchManager& match_manager() { return match_manager_; }
  HumanSeatManager& human_seats() { return human_seats_; }
  Executor& executor() { return executor_; }
  const std::string& address() const { return rpc_server_->address(); }
  // Returns the HOST:PORT at which other machines reach the gRPC server.
  std::string GetPublicAddress() const {
    return public_url_ ? public_url_->address : ResolvePublicAddress(address(), certificate_path_);
  }
  bool IsPublicAddressEncrypted() const {
    return public_url_ ? public_url_->uses_tls : !certificate_path_.empty();
  }
  bool has_public_url() const { return public_url_.has_value(); }
  // `url` is the base of links, and `direct_url` bypasses any reverse proxy. The latter is empty
  // without Options::http, which the two methods after these require.
  std::string url() const { return public_url_ ? public_url_->url : direct_url(); }
  std::string direct_url() const { return http_server_ ? http_server_->url() : ""; }
  std::string GetViewerUrl() const {
    return url() + "/#token=" + match_manager_.access().GetViewerToken();
  }
  std::string GetTeacherUrl() const {
    return url() + "/#token=" + match_manager_.access().GetTeacherToken();
  }

  // Runs the event loop until no match is active and `keep_running` returns false, then shuts down
  // the gRPC server. Calls `on_tick` every 50 ms. A signal or an error from `on_tick` stops every
  // match, and `keep_running` is then ignored.
  void Run(const std::function<absl::Status()>& on_tick, const std::function<bool()>& keep_running);

 private:
  ServiceHost(const Options& options, AccessControl access);

  Path certificate_path_;
  std::optional<PublicUrl> public_url_;
  ThreadedExecutor executor_;
  MatchManager match_manager_;
  RpcServer::AdmitCallback admit_;
  HttpPlayService play_service_;
  HumanSeatManager human_seats_{match_manager_, play_service_};
  std::unique_ptr<RpcServer> rpc_server_;
  std::unique_ptr<HttpServer> http_server_;
};

}  // namespace hannan
