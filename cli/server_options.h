#pragma once

#include "cli/command.h"
#include "cli/server_output.h"

namespace hannan {

// The address, TLS and token options shared by `serve` and `tournament`.
class ServerOptions {
 public:
  // Returns `leading_options` followed by the server options.
  std::vector<Option> GetOptions(std::vector<Option> leading_options);

  // Fails if an address is not loopback and neither TLS nor --plaintext is set. Without --http, the
  // page is served on loopback, or with `public_page` on the host of --listen.
  absl::StatusOr<ServiceHost::Options> CreateHostOptions(bool public_page = false) const;

  // Returns --tokens, or else OUT.tokens, so that sharing the results does not leak a token.
  Path GetTokenDirectory(const Path& output_directory) const;

  void PrintAddresses(const ServiceHost& host, const Path& output_directory) const;

 private:
  std::string listen_address_ = "127.0.0.1:50051";
  std::string http_address_, public_url_, certificate_path_, key_path_, token_directory_;
  bool plaintext_ = false;
};

}  // namespace hannan
