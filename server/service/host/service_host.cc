#include "server/service/host/service_host.h"

#include "server/service/loop/signals.h"

namespace hannan {

ServiceHost::ServiceHost(const Options& options, AccessControl access)
    : match_manager_(options.match_manager, std::move(access), executor_),
      admit_(options.server.admit ? options.server.admit
                                  : std::bind_front(&MatchManager::Admit, &match_manager_)),
      play_service_({admit_, options.http_leaves_on_error}, executor_) {}

absl::StatusOr<std::unique_ptr<ServiceHost>> ServiceHost::Start(Options options,
                                                                AccessControl access) {
  InstallSignalHandlers();
  options.match_manager.check_cancelled = CheckSignals;
  std::unique_ptr<ServiceHost> host(new ServiceHost(options, std::move(access)));
  host->public_url_ = std::move(options.public_url);
  MatchManager& match_manager = host->match_manager_;
  options.server.admit = host->admit_;
  if (options.enable_control_service) options.server.match_manager = &match_manager;
  HANNAN_ASSIGN_OR_RETURN(host->rpc_server_, RpcServer::Listen(options.server, host->executor_));
  if (options.http) {
    host->certificate_path_ = options.http->tls_certificate;
    HANNAN_ASSIGN_OR_RETURN(
        host->http_server_,
        HttpServer::Listen(*options.http, match_manager, host->human_seats_, host->play_service_));
  }
  return host;
}

void ServiceHost::Run(const std::function<absl::Status()>& on_tick,
                      const std::function<bool()>& keep_running) {
  absl::Status status;
  rpc_server_->Run(
      [&] {
        match_manager_.Tick();
        status.Update(CheckSignals());
        if (status.ok()) status = on_tick();
        if (!status.ok()) match_manager_.Close(status);
      },
      [&] { return match_manager_.idle() && (!status.ok() || !keep_running()); });
  play_service_.Stop();
  rpc_server_.reset();
}

}  // namespace hannan
