#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace hannan {

// The URL at which clients reach a server that is behind a reverse proxy.
struct PublicUrl {
  // Parses http[s]://HOST[:PORT][/PATH]. Returns InvalidArgumentError for anything else.
  static absl::StatusOr<PublicUrl> Parse(const std::string& text);

  std::string url;      // The base of the pages' links, without a final slash.
  std::string address;  // HOST:PORT, for gRPC, whose calls have no path prefix.
  bool uses_tls = false;
};

}  // namespace hannan
