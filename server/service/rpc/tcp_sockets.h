#pragma once

#include <linux/inet_diag.h>

#include <optional>
#include <vector>

// Queries the kernel for the TCP sockets of this network namespace. See sock_diag(7).
namespace hannan {

// Returns the established socket whose own end is the source in `id`. Returns nullopt if there is
// none, or if the kernel does not support the query.
std::optional<inet_diag_msg> FindEstablishedSocket(int family, inet_diag_sockid id);

// Returns the established sockets whose own port has a listener: the accepted connections.
std::vector<inet_diag_msg> ListAcceptedSockets();

}  // namespace hannan
