#include "client/sdk/channel.h"

#include <fstream>

#include "absl/strings/ascii.h"
#include "client/sdk/proxy.h"
#include "common/limits.h"
#include "common/status.h"
#include "common/transport.h"

namespace hannan {
namespace {

absl::StatusOr<std::string> ReadTrimmedFile(const std::string& path) {
  std::string text;
  if (std::ifstream in(path); !std::getline(in, text, '\0')) {
    return Invalid("cannot read ", path,
                   ": the file is missing, empty or not readable by this user");
  }
  absl::StripAsciiWhitespace(&text);
  return text;
}

}  // namespace

std::string GetValueOrEnvironment(const std::string& value, const char* variable) {
  const char* environment_value = std::getenv(variable);
  return value.empty() && environment_value != nullptr ? environment_value : value;
}

absl::StatusOr<Endpoint> ResolveEndpoint(Endpoint endpoint) {
  endpoint.server = GetValueOrEnvironment(endpoint.server, "HANNAN_SERVER");
  if (endpoint.server.empty()) endpoint.server = "127.0.0.1:50051";
  endpoint.tls_ca = GetValueOrEnvironment(endpoint.tls_ca, "HANNAN_TLS_CA");
  if (endpoint.token_file.empty()) {
    endpoint.token = GetValueOrEnvironment(endpoint.token, "HANNAN_TOKEN");
  }
  endpoint.token_file = GetValueOrEnvironment(endpoint.token_file, "HANNAN_TOKEN_FILE");
  if (endpoint.token.empty() && !endpoint.token_file.empty()) {
    HANNAN_ASSIGN_OR_RETURN(endpoint.token, ReadTrimmedFile(endpoint.token_file));
  }
  if (!std::ranges::all_of(endpoint.token, absl::ascii_isgraph)) {
    return Invalid(
        "the token must be printable ASCII without spaces; check the token file or HANNAN_TOKEN");
  }
  return endpoint;
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> ConnectChannel(const Endpoint& endpoint,
                                                              double wait_seconds,
                                                              const std::stop_token& stop) {
  DisableDeadlockDetection();
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : kChannelArguments) arguments.SetInt(name, value);
  arguments.SetMaxReceiveMessageSize(limits::kMaxMessageBytes);
  const std::optional<HttpProxy> proxy = FindHttpProxy(endpoint.server);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, proxy ? 1 : 0);
  if (proxy) arguments.SetString(GRPC_ARG_HTTP_PROXY, proxy->url);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_MINIMAL_STACK, 1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  grpc::SslCredentialsOptions tls;
  if (!endpoint.tls_ca.empty() && endpoint.tls_ca != "system") {
    HANNAN_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadTrimmedFile(endpoint.tls_ca));
  }
  auto channel = grpc::CreateCustomChannel(
      endpoint.server,
      endpoint.tls_ca.empty() ? grpc::InsecureChannelCredentials() : grpc::SslCredentials(tls),
      arguments);
  const std::chrono::milliseconds timeout(
      static_cast<std::int64_t>(std::clamp(wait_seconds, 0.5, 1e9) * 1000));
  using SystemClock = std::chrono::system_clock;
  for (const auto deadline = SystemClock::now() + timeout; SystemClock::now() < deadline;) {
    if (channel->WaitForConnected(SystemClock::now() + std::chrono::milliseconds(100))) {
      return channel;
    }
    if (stop.stop_requested() && channel->GetState(false) == GRPC_CHANNEL_TRANSIENT_FAILURE) break;
  }
  return absl::UnavailableError(
      absl::StrCat("no server answers at ", endpoint.server,
                   proxy ? " through the proxy " + proxy->address + " (see no_proxy)" : "",
                   endpoint.tls_ca.empty()
                       ? "; start one with `hannan serve`, or set HANNAN_TLS_CA if it uses TLS"
                       : " with a certificate for that name that the CA has signed"));
}

}  // namespace hannan
