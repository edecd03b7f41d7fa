#include "server/service/rpc/rpc_server.h"

#include <grpcpp/alarm.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <sys/resource.h>

#include <chrono>
#include <thread>
#include <unordered_map>

#include "common/limits.h"
#include "common/status.h"
#include "common/transport.h"
#include "grpc/health/v1/health.pb.h"
#include "server/service/rpc/control_service.h"
#include "server/service/rpc/play_stream.h"

namespace hannan {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<grpc::ServerCredentials> CreateCredentials(const RpcServer::Options& options) {
  if (options.tls_key.empty() && options.tls_certificate.empty()) {
    return grpc::InsecureServerCredentials();
  }
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({options.tls_key, options.tls_certificate});
  return grpc::SslServerCredentials(tls);
}

void SetLimits(const RpcServer::Options& options, grpc::ServerBuilder& builder) {
  for (const auto& [name, value] : kChannelArguments) builder.AddChannelArgument(name, value);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  // A connection without a stream has the same timeout as a stream without a Join.
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 1000 * limits::kMaxJoinSeconds);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 1000 * limits::kMaxJoinSeconds);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, limits::kMaxStreamsPerConnection);
  builder.SetMaxReceiveMessageSize(options.max_message_bytes);
  builder.SetResourceQuota(grpc::ResourceQuota()
                               .Resize(limits::kMaxNetworkBufferBytes)
                               .SetMaxThreads(limits::kMaxOperatorCalls));
  // Each agent uses a descriptor.
  if (rlimit file_limit{}; getrlimit(RLIMIT_NOFILE, &file_limit) == 0) {
    file_limit.rlim_cur =
        std::max(file_limit.rlim_cur, std::min<rlim_t>(file_limit.rlim_max, 65536));
    setrlimit(RLIMIT_NOFILE, &file_limit);
  }
}

class GrpcServer final : public RpcServer {
 public:
  explicit GrpcServer(ThreadedExecutor& executor) : executor_(executor) {}

  absl::Status Start(const Options& options) {
    DisableDeadlockDetection();
    if (options.match_manager != nullptr) {
      grpc::EnableDefaultHealthCheckService(true);
      // Links in the health service descriptor, for reflection.
      std::ignore = grpc::health::v1::HealthCheckRequest::descriptor();
      grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    }
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(options.listen, CreateCredentials(options), &port);
    if (!options.local_socket.empty()) {
      builder.AddListeningPort(options.local_socket, grpc::InsecureServerCredentials());
    }
    SetLimits(options, builder);
    builder.RegisterService(&service_);
    if (options.match_manager != nullptr) {
      builder.RegisterService((control_service_ = NewControlService(*options.match_manager)).get());
    }
    queue_ = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError(absl::StrCat(
          "cannot listen on ", options.listen,
          ": the port is in use, or the host is not this machine",
          options.tls_key.empty() ? "" : ", or the TLS key and certificate are not a PEM pair",
          "; choose another --listen"));
    }
    address_ = absl::StrCat(options.listen.substr(0, options.listen.rfind(':')), ":", port);
    stream_state_ = {.service = &service_,
                     .queue = queue_.get(),
                     .clock = &executor_,
                     .address = address_,
                     .admit = options.admit,
                     .on_accept = [this] { AcceptNextStream(); },
                     .on_done = [this](PlayStream* stream) { streams_.erase(stream); }};
    return absl::OkStatus();
  }

  ~GrpcServer() override {
    stopping_ = true;
    executor_.SetWakeCallback(nullptr);
    if (server_ != nullptr) {
      // Shutdown blocks until the last call ends, so this thread keeps draining the queue.
      stream_state_.admit = [](const v1::Join&, SeatLink&) -> absl::StatusOr<Admission> {
        return absl::UnavailableError("the server is shutting down");
      };
      grpc::Alarm shutdown_alarm;
      bool is_shut_down = false;
      CompletionCallback on_shutdown = [&](bool /*ok*/) { is_shut_down = true; };
      const std::jthread shutdown_thread([&] {
        server_->Shutdown(std::chrono::system_clock::now() + 1s);
        shutdown_alarm.Set(queue_.get(), std::chrono::system_clock::time_point(), &on_shutdown);
      });
      while (!is_shut_down || !streams_.empty()) DispatchEvent();
    }
    tick_alarm_.Cancel();
    queue_->Shutdown();
    while (DispatchEvent()) continue;
  }

  const std::string& address() const override { return address_; }

  void Run(const std::function<void()>& tick, const std::function<bool()>& is_done) override {
    executor_.RecordHeartbeat();
    AcceptNextStream();
    executor_.SetWakeCallback([this] {
      wake_alarm_.Set(queue_.get(), std::chrono::system_clock::time_point(), &on_wake_);
    });
    on_tick_ = [this, &tick](bool /*ok*/) {
      if (stopping_) return;
      tick_alarm_.Set(queue_.get(), std::chrono::system_clock::now() + 50ms, &on_tick_);
      for (const auto& [stream, owner] : streams_) stream->Tick();
      tick();
    };
    on_tick_(true);
    while (!is_done()) DispatchEvent();
  }

 private:
  void AcceptNextStream() {
    if (stopping_) return;
    auto stream = std::make_unique<PlayStream>(stream_state_);
    streams_[stream.get()] = std::move(stream);
  }

  bool DispatchEvent() {
    void* tag = nullptr;
    bool ok = false;
    if (!poller_.Next(*queue_, tag, ok)) return false;
    executor_.RecordHeartbeat();
    (*static_cast<CompletionCallback*>(tag))(ok);
    return true;
  }

  ThreadedExecutor& executor_;
  v1::Referee::AsyncService service_;
  std::unique_ptr<grpc::Service> control_service_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
  PlayStream::SharedState stream_state_;
  std::unordered_map<PlayStream*, std::unique_ptr<PlayStream>> streams_;
  Poller poller_;
  grpc::Alarm tick_alarm_, wake_alarm_;
  CompletionCallback on_tick_;
  CompletionCallback on_wake_ = [this](bool /*ok*/) { executor_.RunPendingTasks(); };
  bool stopping_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Listen(const Options& options,
                                                             ThreadedExecutor& executor) {
  auto server = std::make_unique<GrpcServer>(executor);
  HANNAN_RETURN_IF_ERROR(server->Start(options));
  return server;
}

}  // namespace hannan
