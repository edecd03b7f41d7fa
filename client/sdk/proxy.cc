#include "client/sdk/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace hannan {
namespace {

// Returns the first value that is not empty. A variable's lower-case form hides its upper-case one.
std::string ReadProxyVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value == nullptr) value = std::getenv(absl::AsciiStrToUpper(name).c_str());
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

// Returns the host of HOST[:PORT], without the brackets of an IPv6 address.
std::string ParseHost(const std::string& address) {
  return address.starts_with('[') ? address.substr(1, address.find(']') - 1)
                                  : address.substr(0, address.find(':'));
}

// Returns whether `host` is loopback or a wildcard address, which also reaches this machine.
bool IsLocalHost(const std::string& host) {
  if (in_addr ipv4{}; inet_pton(AF_INET, host.c_str(), &ipv4) == 1) {
    return ipv4.s_addr == INADDR_ANY || ntohl(ipv4.s_addr) >> 24 == 127;
  }
  if (in6_addr ipv6{}; inet_pton(AF_INET6, host.c_str(), &ipv6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&ipv6) || IN6_IS_ADDR_UNSPECIFIED(&ipv6);
  }
  return ("." + host).ends_with(".localhost");
}

bool IsExcludedFromProxy(const std::string& address) {
  const std::string list = absl::AsciiStrToLower(ReadProxyVariable({"no_grpc_proxy", "no_proxy"}));
  std::vector<std::string> entries = absl::StrSplit(list, ',', absl::SkipWhitespace());
  for (std::string& entry : entries) {
    absl::StripAsciiWhitespace(&entry);
    if (!entry.starts_with('.')) entry.insert(0, ".");
  }
  return list == "*" || std::ranges::any_of(entries, [&](const std::string& suffix) {
           return ("." + ParseHost(address)).ends_with(suffix) || ("." + address).ends_with(suffix);
         });
}

}  // namespace

std::optional<HttpProxy> FindHttpProxy(const std::string& server) {
  std::string address = absl::AsciiStrToLower(server);
  if (address.starts_with("unix:") || address.starts_with("unix-abstract:")) return std::nullopt;
  for (const std::string_view scheme : {"dns:///", "dns:", "ipv4:", "ipv6:"}) {
    if (address.starts_with(scheme)) address.erase(0, scheme.size());
  }
  std::string url = ReadProxyVariable({"grpc_proxy", "https_proxy", "http_proxy"});
  if (url.empty() || IsLocalHost(ParseHost(address)) || IsExcludedFromProxy(address)) {
    return std::nullopt;
  }
  constexpr std::string_view kScheme = "http://";
  if (!url.contains("://")) url.insert(0, kScheme);
  if (!url.starts_with(kScheme)) return std::nullopt;
  const std::size_t start = url.contains('@') ? url.rfind('@') + 1 : kScheme.size();
  return HttpProxy{url, url.substr(start, url.find('/', start) - start)};
}

}  // namespace hannan
