#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace hannan {

// A server's address and credentials. An empty field defaults to its environment variable.
struct Endpoint {
  std::string server;      // HANNAN_SERVER, or else 127.0.0.1:50051.
  std::string token;       // HANNAN_TOKEN.
  std::string token_file;  // HANNAN_TOKEN_FILE: a file that holds the token.
  std::string tls_ca;      // HANNAN_TLS_CA: a PEM file to trust, or "system". Empty: plaintext.
};

// Fills the empty fields of `endpoint` from the environment, and reads the token file. Returns
// InvalidArgumentError if the file is unreadable or the token is malformed.
absl::StatusOr<Endpoint> ResolveEndpoint(Endpoint endpoint);

// Returns `value`, or the environment variable `variable` if `value` is empty.
std::string GetValueOrEnvironment(const std::string& value, const char* variable);

}  // namespace hannan
