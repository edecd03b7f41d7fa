#include "server/service/rpc/tcp_sockets.h"

#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

namespace hannan {
namespace {

// Appends the sockets in one datagram of a reply. Returns false at the end of the reply.
bool ReadSocketRecords(int netlink_socket, std::vector<inet_diag_msg>& sockets) {
  std::array<char, 32768> buffer;  // The size of the kernel's largest datagram.
  const ssize_t size = recv(netlink_socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
  constexpr ssize_t kRecordBytes = sizeof(nlmsghdr) + sizeof(inet_diag_msg);
  ssize_t offset = 0;
  while (offset + kRecordBytes <= size) {
    nlmsghdr header;
    std::memcpy(&header, &buffer[offset], sizeof header);
    if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return false;
    std::memcpy(&sockets.emplace_back(), &buffer[offset + sizeof header], sizeof(inet_diag_msg));
    offset += NLMSG_ALIGN(header.nlmsg_len);
  }
  return offset > 0;
}

std::vector<inet_diag_msg> QuerySockets(const inet_diag_req_v2& query, __u16 flags) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{.body = query};
  request.header = {
      .nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = flags};
  request.body.sdiag_protocol = IPPROTO_TCP;
  std::vector<inet_diag_msg> sockets;
  const int netlink_socket = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (netlink_socket < 0) return sockets;
  if (send(netlink_socket, &request, sizeof request, 0) > 0) {
    while (ReadSocketRecords(netlink_socket, sockets)) continue;
  }
  close(netlink_socket);
  return sockets;
}

}  // namespace

std::optional<inet_diag_msg> FindEstablishedSocket(int family, inet_diag_sockid id) {
  id.idiag_if = 0;
  std::ranges::fill(id.idiag_cookie, INET_DIAG_NOCOOKIE);
  const auto sockets =
      QuerySockets({.sdiag_family = static_cast<__u8>(family), .id = id}, NLM_F_REQUEST);
  // The kernel may also return a listener, or a closing socket, which reports uid 0.
  if (sockets.empty() || sockets[0].idiag_state != TCP_ESTABLISHED) return std::nullopt;
  return sockets[0];
}

std::vector<inet_diag_msg> ListAcceptedSockets() {
  std::vector<inet_diag_msg> sockets;
  for (const __u8 family : {AF_INET, AF_INET6}) {
    sockets.append_range(QuerySockets(
        {.sdiag_family = family, .idiag_states = (1U << TCP_ESTABLISHED) | (1U << TCP_LISTEN)},
        NLM_F_REQUEST | NLM_F_DUMP));
  }
  std::set<__be16> listening_ports;
  for (const inet_diag_msg& entry : sockets) {
    if (entry.idiag_state == TCP_LISTEN) listening_ports.insert(entry.id.idiag_sport);
  }
  std::erase_if(sockets, [&](const inet_diag_msg& entry) {
    return entry.idiag_state == TCP_LISTEN || !listening_ports.contains(entry.id.idiag_sport);
  });
  return sockets;
}

}  // namespace hannan
