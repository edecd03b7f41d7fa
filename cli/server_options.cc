#include "cli/server_options.h"

#include "absl/strings/numbers.h"
#include "cli/match_options.h"
#include "cli/print.h"
#include "common/limits.h"
#include "common/text.h"

namespace hannan {
namespace {

absl::Status CheckAddress(const char* option, const std::string& address) {
  const std::size_t colon = address.rfind(':');
  int port = -1;
  if (colon != 0 && colon != std::string::npos &&
      absl::SimpleAtoi(address.substr(colon + 1), &port) && port >= 0 && port <= 65535) {
    return absl::OkStatus();
  }
  return Invalid(option, " ", QuoteText(address), ": expected HOST:PORT, such as 127.0.0.1:50051");
}

}  // namespace

std::vector<Option> ServerOptions::GetOptions(std::vector<Option> leading_options) {
  leading_options.insert(
      leading_options.end(),
      {{"--listen", &listen_address_,
        "HOST:PORT for gRPC. Port 0 selects a free port. Off loopback, each seat needs its token"},
       {"--http", &http_address_,
        "HOST:PORT for the live page and /metrics (default: a free port, on loopback or for a "
        "tournament on --listen's host)"},
       {"--public-url", &public_url_,
        "The URL of a reverse proxy in front of the server, for the printed links and commands. "
        "Each seat then needs its token"},
       {"--tokens", &token_directory_, "The directory of the token files (default: OUT.tokens)"},
       {"--tls-cert", &certificate_path_, "A PEM certificate chain, for both addresses"},
       {"--tls-key", &key_path_, "The PEM private key of --tls-cert"},
       {"--plaintext", &plaintext_, "Allow an address off loopback without TLS"}});
  return leading_options;
}

absl::StatusOr<ServiceHost::Options> ServerOptions::CreateHostOptions(bool public_page) const {
  const std::string page_host =
      public_page ? listen_address_.substr(0, listen_address_.rfind(':')) : "127.0.0.1";
  const std::string http = http_address_.empty() ? page_host + ":0" : http_address_;
  HANNAN_RETURN_IF_ERROR(CheckAddress("--listen", listen_address_));
  HANNAN_RETURN_IF_ERROR(CheckAddress("--http", http));
  if (certificate_path_.empty() != key_path_.empty()) {
    return Invalid("--tls-cert and --tls-key must be given together");
  }
  std::optional<PublicUrl> public_url;
  if (!public_url_.empty()) {
    const auto parsed = PublicUrl::Parse(public_url_);
    if (!parsed.ok()) return Invalid("--public-url ", parsed.status().message());
    if (!parsed->uses_tls && !IsLoopback(parsed->address) && !plaintext_) {
      return Invalid("--public-url ", parsed->url,
                     ": clients would send tokens unencrypted; give an https URL, or --plaintext "
                     "on a network that you trust");
    }
    public_url = *parsed;
  }
  for (const std::string& address : {listen_address_, http}) {
    if (IsLoopback(address) || !key_path_.empty() || plaintext_) continue;
    return Invalid("other machines can reach ", address,
                   ", and would send tokens unencrypted; give --tls-cert and --tls-key, or "
                   "--plaintext on a network that you trust");
  }
  ServiceHost::Options options{.enable_control_service = true,
                               .http = HttpServer::Options{http, certificate_path_, key_path_},
                               .public_url = public_url};
  options.match_manager.open_seats = IsLoopback(listen_address_) && !public_url;
  options.match_manager.learners = GetBuiltInLearnerFactory();
  options.match_manager.log = WriteLog;
  options.server = {.listen = listen_address_, .max_message_bytes = limits::kMaxMessageBytes};
  if (key_path_.empty()) return options;
  HANNAN_ASSIGN_OR_RETURN(options.server.tls_certificate, ReadFile(certificate_path_, 1 << 20));
  HANNAN_ASSIGN_OR_RETURN(options.server.tls_key, ReadFile(key_path_, 1 << 20));
  if (options.server.tls_key.empty()) {
    return Invalid(key_path_, " is empty; --tls-key needs a PEM private key");
  }
  return options;
}

Path ServerOptions::GetTokenDirectory(const Path& output_directory) const {
  return token_directory_.empty()
             ? Path(NormalizeDirectoryPath(output_directory).string() + ".tokens")
             : Path(token_directory_);
}

void ServerOptions::PrintAddresses(const ServiceHost& host, const Path& output_directory) const {
  PrintLine("Listening on {}\nLive page: {}\nMetrics: {}/metrics\nOperator token: in {}",
            host.address(), host.GetViewerUrl(), host.direct_url(),
            (GetTokenDirectory(output_directory) / "operator").string());
  PrintLine("For agents over HTTP: HANNAN_URL={}", host.url());
}

}  // namespace hannan
