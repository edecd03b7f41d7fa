#include "server/service/rpc/local_peer.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/service/rpc/tcp_sockets.h"

namespace hannan {
namespace {

// Parses HOST:PORT. Returns false unless HOST is a numeric address of `family`; `port` is set even
// then.
bool ParseAddress(const std::string& address, int family, __be32* host, __be16& port) {
  const std::size_t colon = address.rfind(':');
  int port_number = 0;
  if (!absl::SimpleAtoi(address.substr(colon + 1), &port_number)) return false;
  port = htons(port_number);
  const std::string host_text = absl::StrReplaceAll(
      address.substr(0, colon), {{"%5B", ""}, {"%5D", ""}, {"[", ""}, {"]", ""}});
  return inet_pton(family, host_text.c_str(), host) == 1;
}

// Returns the client's end of a local TCP connection. `peer` is from ServerContext::peer.
std::optional<inet_diag_msg> FindPeerSocket(const std::string& peer,
                                            const std::string& listen_address) {
  const int family = peer.starts_with("ipv6:") ? AF_INET6 : AF_INET;
  inet_diag_sockid id{};
  if (!ParseAddress(peer.substr(peer.find(':') + 1), family, id.idiag_src, id.idiag_sport)) {
    return std::nullopt;
  }
  // The host is "localhost".
  if (!ParseAddress(listen_address, family, id.idiag_dst, id.idiag_dport)) {
    std::ranges::copy(id.idiag_src, id.idiag_dst);
  }
  return FindEstablishedSocket(family, id);
}

bool HasForwardingHeader(const grpc::ServerContext& context) {
  return std::ranges::any_of(context.client_metadata(), [](const auto& header) {
    const std::string_view name(header.first.data(), header.first.size());
    return name.starts_with("x-forwarded-") || name == "forwarded" || name == "x-real-ip" ||
           name == "via";
  });
}

// Returns the target of a socket's link in /proc/PID/fd.
std::string FormatSocketLink(const inet_diag_msg& entry) {
  return absl::StrCat("socket:[", entry.idiag_inode, "]");
}

// Returns the links of the connections that this user's processes have accepted from another user
// or machine, except those on `server_port`.
std::set<std::string> ListForeignConnections(__be16 server_port) {
  std::set<std::string> links;
  for (const inet_diag_msg& accepted : ListAcceptedSockets()) {
    if (accepted.idiag_uid != geteuid() || accepted.id.idiag_sport == server_port) continue;
    inet_diag_sockid client_id = accepted.id;
    std::swap(client_id.idiag_src, client_id.idiag_dst);
    std::swap(client_id.idiag_sport, client_id.idiag_dport);
    const auto client = FindEstablishedSocket(accepted.idiag_family, client_id);
    // A client is also missing if the connection has closed since it was listed.
    if (client ? client->idiag_uid != geteuid()
               : FindEstablishedSocket(accepted.idiag_family, accepted.id).has_value()) {
      links.insert(FormatSocketLink(accepted));
    }
  }
  return links;
}

// Returns the entries of `directory` that could be read. A process may exit at any time.
std::vector<std::filesystem::path> ListProcEntries(const std::filesystem::path& directory) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error);
       !error && entry != std::default_sentinel; entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
}

// nginx and TCP forwarders add no header by default, and their connections belong to the user who
// runs them. What reveals one is that its process also holds the connection of its own client.
bool MayForwardForOthers(const inet_diag_msg& peer) {
  const std::set<std::string> foreign_links = ListForeignConnections(peer.id.idiag_dport);
  if (foreign_links.empty()) return false;
  const std::string peer_link = FormatSocketLink(peer);
  for (const auto& process : ListProcEntries("/proc")) {
    if (!absl::ascii_isdigit(process.filename().string().front())) continue;
    bool holds_peer = false;
    bool holds_foreign = false;
    for (const auto& descriptor : ListProcEntries(process / "fd")) {
      std::error_code ignored;
      const std::string link = read_symlink(descriptor, ignored);
      holds_peer |= link == peer_link;
      holds_foreign |= foreign_links.contains(link);
    }
    if (holds_peer) return holds_foreign;
  }
  return true;  // The process is hidden, for example in another container.
}

}  // namespace

absl::Status CheckPeerIsServerUser(const grpc::ServerContext& context,
                                   const std::string& listen_address) {
  constexpr char kTokenAdvice[] =
      ", so it needs a seat's token. Get one from the server's operator, and put it in "
      "HANNAN_TOKEN";
  if (HasForwardingHeader(context)) {
    return absl::PermissionDeniedError(
        absl::StrCat("this connection comes through a proxy", kTokenAdvice));
  }
  const auto peer = FindPeerSocket(context.peer(), listen_address);
  if (!peer) {
    return absl::PermissionDeniedError(absl::StrCat(
        "the server's kernel cannot identify the user of this connection, as on gVisor and WSL1",
        kTokenAdvice));
  }
  if (peer->idiag_uid != geteuid()) {
    return absl::PermissionDeniedError(
        "this server is another user's. To play on it, ask them for a seat's token and put it in "
        "HANNAN_TOKEN; for a server of your own, choose another port with --listen and --server");
  }
  if (MayForwardForOthers(*peer)) {
    return absl::PermissionDeniedError(absl::StrCat(
        "this connection comes from a process that may be a proxy for other users or machines",
        kTokenAdvice));
  }
  return absl::OkStatus();
}

}  // namespace hannan
