#pragma once

#include <optional>
#include <string>

// Internal to the SDK.
namespace hannan {

struct HttpProxy {
  std::string url;      // May contain a password.
  std::string address;  // HOST:PORT, for messages.
};

// Returns the proxy that the environment selects for the gRPC target `server`, as docs/proxies.md
// describes. gRPC's own selection ignores the upper-case variables, and includes loopback.
std::optional<HttpProxy> FindHttpProxy(const std::string& server);

}  // namespace hannan
