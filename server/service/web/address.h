#pragma once

#include <string>

#include "server/store/files/files.h"

namespace hannan {

// Returns the HOST:PORT at which other machines reach a server that listens on `address`. A
// wildcard host becomes HANNAN_PUBLIC_HOST, or else this machine's IP address, because its name may
// not resolve elsewhere. With TLS, the host is one that the PEM file `certificate_path` lists.
std::string ResolvePublicAddress(const std::string& address, const Path& certificate_path = {});

}  // namespace hannan
